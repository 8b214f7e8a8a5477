use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Language::*;
use super::*;

fn definitions(text: &str, language: Language) -> Vec<Definition> {
    Definitions::of(&Code::parse(text, language)).all
}

fn tables(text: &str, language: Language) -> Vec<NumberTable> {
    let found = definitions(text, language).into_iter().filter(Definition::is_in_globs);
    found.flat_map(|definition| definition.tables_named(&definition.name)).collect()
}

/// Every number in the text, under the name that `tune.toml` would have for it.
fn named(text: &str, language: Language) -> String {
    let found = Definitions::of(&Code::parse(text, language));
    let tables = (0..found.all.len())
        .flat_map(|at| found.all[at].tables_named(&found.name_of(at).unwrap_or_default()));
    let tables: Vec<_> = tables.collect();
    let elements = tables.iter().flat_map(NumberTable::elements);
    elements.map(|(name, literal)| format!("{name}={}", literal.value)).collect::<Vec<_>>().join(" ")
}

fn listed(text: &str, language: Language) -> String {
    let tables = tables(text, language);
    let elements = tables.iter().flat_map(NumberTable::elements);
    elements.map(|(name, literal)| format!("{name}={}", literal.value)).collect::<Vec<_>>().join(" ")
}

fn rewritten(text: &str, language: Language, value_of: impl Fn(&str) -> Option<f64>) -> String {
    let found: Vec<_> = definitions(text, language).into_iter().map(|it| it.tables_named(&it.name)).collect();
    splice(text, found.iter().map(Vec::as_slice), value_of)
}

#[test]
fn each_language_has_its_ways_to_write_a_table() {
    for (language, text) in [
        (C, "static const int T[2 + 1] /* 7 */ = { 1, -2, // 8,\n +30, };"),
        (C, "const char *s = \"int X = 4;\"; short T[] =\n{1,- 2,3'0};"),
        (Cpp, "namespace e { inline constexpr std::array<int, 3> T{{1, -2, 30}}; }"),
        (Cpp, "class E { public: static constexpr auto T = std::array<int, 3>{1, -2, 30L}; };"),
        (
            Rust,
            "#[rustfmt::skip]\npub(crate) const T: [i16; 3] = [1i16, -2, 3_0_i16]; /* /* */ const X: i8 = 1; */",
        ),
        (Rust, "fn f<'a>(c: &'a str) { let q = '\"'; }\nstatic T: &'static [i32] = &[1, -2, 30];"),
        (Go, "var (\n\tT = [3]int{1, -2, 30}\n)\nfunc f() { x := 5 }"),
        (Go, "var T [3]int = [...]int{\n1, -2, 30,\n}\n"),
        (Java, "class E { private static final int[] T = new int[] {1, -2, 30}; int f() { int x = 0; } }"),
        (CSharp, "class E { static ReadOnlySpan<short> T => X; static readonly int[] T = [1, -2, 30]; }"),
        (JavaScript, "export const T = Object.freeze([1, -2, 30])\nlet s = `const X = 4`"),
        (JavaScript, "const T = new Int16Array([1, -2, 30]);"),
        (Python, "'''X = 4'''\nT: list[int] = [1, -2, # 8,\n 30]\ndef f(a=3):\n    x = 5\nT[0] = 9"),
        (Python, "# 4\rT = [1, -2, # 8,\r 30]\rdef f():\r  x = 5"),
        (Python, "T = np.array((1, -2, 3_0))\nf(x=3)"),
        (TypeScript, "export const T: readonly number[] = [1, -2, 30] as const;"),
        (Zig, "pub const T = [_]i16{ 1, -2, 30 };\nfn f() void { var x: i32 = 5; }"),
    ] {
        assert_eq!(listed(text, language), "T[0]=1 T[1]=-2 T[2]=30", "{text}");
        let new = rewritten(text, language, |name| (name == "T[1]").then_some(17.0));
        assert_eq!(listed(&new, language), "T[0]=1 T[1]=17 T[2]=30", "{new}");
    }
}

#[test]
fn constants_pairs_and_nested_tables_have_names() {
    for (language, text, expected) in [
        (
            C,
            "#define A (-5) // x\n#define F(x) 3\n#define B \\\n S(1, 2)\nenum { C = 3, D, E = 4 };",
            "A=-5 B.mg=1 B.eg=2 C=3 E=4",
        ),
        (C, "int A = 1, B = 2; int f() { int x = 3; x = 4; static const int K = 5; }", "A=1 B=2 K=5"),
        (
            C,
            "int M[2][3] = {{0, make_score(1, 2)}, {S(3, 4)}};",
            "M[0][1].mg=1 M[0][1].eg=2 M[1][0].mg=3 M[1][0].eg=4",
        ),
        (
            Rust,
            "const A: S = Score::new(1, 2); const B: [S; 1] = [S { mg: 3, eg: 4 }];",
            "A.mg=1 A.eg=2 B[0].mg=3 B[0].eg=4",
        ),
        (Rust, "const A: f32 = -0.5f32; const B: (f64, f64) = (1., 2e-2);", "A=-0.5 B.mg=1 B.eg=0.02"),
        (Python, "v = {'P': 100, chess.KING: (1, 2, 3)}", "v[P]=100 v[KING][0]=1 v[KING][1]=2 v[KING][2]=3"),
        (C, "int f() { const int up = 8; const int T[] = {1}; } int g() { const int up = 8; }", "T[0]=1"),
        (
            Rust,
            "lazy! { static ref V: [i8; 2] = { let mut v = [0, 0]; v[1] = 3; v }; } const A: i8 = 1;",
            "A=1",
        ),
        (Go, "const (\n\tA = 1\n\tB int16 = 2\n)", "A=1 B=2"),
    ] {
        assert_eq!(listed(text, language), expected, "{text}");
    }
    let rank = "{1, 2, 3, 4, 5, 6, 7, 8},";
    let flat = format!("int A[8][8] = {{{}}}; int B[] = {{{}}};", rank.repeat(8), "0,".repeat(128));
    let shapes: Vec<_> = tables(&flat, C).into_iter().map(|table| (table.name, table.cells.len())).collect();
    assert_eq!(shapes, [("A".into(), 64), ("B[0]".into(), 64), ("B[1]".into(), 64)]);
}

#[test]
fn any_other_number_has_a_name_too() {
    for (language, text, expected) in [
        (C, "int A[] = {1, PAWN, 3};", "A[0]=1 A[2]=3"),
        (C, "#if X\nint A = 1;\n#else\nint A = 2;\n#endif", "A#1/2=1 A#2/2=2"),
        (C, "void set(void) { w.tempo = 12; }", "w.tempo=12"),
        (C, "int f(int n) { return bonus * 7 + n; }", "f@bonus=7"),
        (Cpp, "KNOB(margin, 80, LOW, HIGH)\n", "margin=80"),
        (Rust, "knobs! {\n margin: i32 = 80, LOW, HIGH;\n}", "margin=80"),
        (CSharp, "class A { public static int Margin { get; set; } = 80; }", "Margin=80"),
        (Java, "class A { static { T[PAWN] = new int[] {4, 5}; } }", "T[PAWN][0]=4 T[PAWN][1]=5"),
        (Python, "class A:\n    def __init__(self):\n        self.tempo = 9\n", "tempo=9"),
    ] {
        assert_eq!(named(text, language), expected, "{text}");
    }
    let moved = "int other(void) { return 1; }\n\nint f(int n) {\n    return bonus * 7 + n;\n}";
    assert!(named(moved, C).ends_with(" f@bonus=7"));
    assert_eq!(listed("const near = new Array(144);", JavaScript), "");
}

#[test]
fn a_padded_board_has_64_squares() {
    let rank = |rank: usize| (0..8).map(|file| format!("{},", 8 * rank + file)).collect::<String>();
    let board_0x88: String = (0..8).map(|it| format!("{} {}\n", rank(it), "o,".repeat(8))).collect();
    let edge = "0,".repeat(20);
    let board_10x12 =
        format!("{edge}{}{edge}", (0..8).map(|it| format!("0,{}0,\n", rank(it))).collect::<String>());
    let expected = (0..64).map(|square| format!("T[{square}]={square}")).collect::<Vec<_>>().join(" ");
    for cells in [board_0x88, board_10x12] {
        assert_eq!(listed(&format!("int T[] = {{{cells}}};"), C), expected);
    }
}

#[test]
fn an_expression_is_given_with_its_line() {
    for (language, text, token) in [
        (C, "\nint A = B[3];", "B"),
        (C, "\n#define A 1 << 4", "<<"),
        (C, "\nint A = 0x10;", "0x10"),
        (C, "\nint A = 010;", "010"),
        (Rust, "\nconst A: [i32; 4] = [0; 4];", ";"),
        (Python, "\nA = 7 // 2", "//"),
        (Python, "\nA = [0] * 64", "*"),
        (Python, "\nA = 5 if b else 6", "if"),
        (JavaScript, "const A = 5\n + b", "+"),
    ] {
        assert_eq!(definitions(text, language)[0].tables, Err((2, token.to_owned())), "{text}");
    }
}

#[test]
fn a_number_keeps_to_its_type() {
    for (language, text, value, expected) in [
        (C, "int8_t A = 1;", 300.0, "int8_t A = 127;"),
        (C, "unsigned char A = 1;", -3.0, "unsigned char A = 0;"),
        (C, "typedef short V; V A = 1'000;", -1e6, "typedef short V; V A = -32'768;"),
        (C, "int A = +1;", 2.4, "int A = +2;"),
        (C, "double A = 1;", 2.25, "double A = 2.25;"),
        (C, "int A=S(1,1);", 1e6, "int A=S(32767,1);"),
        (Rust, "const A: usize = 1_000usize;", -1.0, "const A: usize = 0usize;"),
        (Rust, "const A: f32 = 0.5;", 2.0, "const A: f32 = 2.0;"),
        (Java, "float A = 1.5f;", -0.12345, "float A = -0.123f;"),
        (Java, "float A = 1;", 2.25, "float A = 2;"),
        (Python, "A = 0.00125", 0.0021234, "A = 0.00212"),
    ] {
        let table = &tables(text, language)[0];
        let (name, literal) = table.elements().next().unwrap();
        assert_eq!(rewritten(text, language, |it| (it == name).then(|| literal.nearest(value))), expected);
    }
}

#[test]
fn columns_stay_straight() {
    let value_of = |name: &str| {
        [("T[1]", -123.0), ("T[3]", 4.0), ("T[0].eg", -100.0)].iter().find(|it| it.0 == name).map(|it| it.1)
    };
    for (old, new) in [
        ("T = [\r\n   1,  2, 3, # a\r\n  10, 20, 3]", "T = [\r\n   1, -123, 3, # a\r\n   4,   20, 3]"),
        ("T = [\n  1,  2,   3,\n  10, 200, 3]", "T = [\n  1,  -123, 3,\n  4,  200,  3]"),
        ("T = [\n S( 1, 2),\n S(10,20)]", "T = [\n S( 1, -100),\n S(10,   20)]"),
        ("T = [\n 1, 2,\n 1, 2,\n 1, 2,\n 1, 200]", "T = [\n 1, -123,\n 1, 4,\n 1, 2,\n 1, 200]"),
        ("T = [\n 1,   2,  3,\n -10,  20,  3]", "T = [\n 1, -123,  3,\n 4,   20,  3]"),
        ("T = [1, 2, 3, 40]", "T = [1, -123, 3, 4]"),
        ("T = [\n1\t,\t2,\t3,\n10\t,\t20]", "T = [\n1\t,\t-123,\t3,\n4\t,\t20]"),
    ] {
        assert_eq!(rewritten(old, Python, value_of), new);
    }
    let stacked = "int Aa = S(-11, 48);\nint Bb = S(  8, 16);";
    assert_eq!(rewritten(stacked, C, |name| (name == "Aa.mg").then_some(3.0)), stacked.replace("-11", "  3"));
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_survives_a_rewrite(
        pieces in prop::collection::vec(prop::sample::select(&[
            "int A", " B", "=", " = ", "{", "}", "(", ")", "[", "]", ",", ";", "\n", " ", "1", "-2", "3.", ".5e", "S", "\"",
            "'", "/*", "//", "#", "#define C ", ":", "<", ">", "\\", "\u{e9}", "const ", "def ", "type ", "\t",
        ][..]), 0..30),
        language in prop::sample::select(&[C, Cpp, Rust, Go, Java, CSharp, JavaScript, TypeScript, Python, Zig][..]),
    ) {
        let text = pieces.concat();
        prop_assert_eq!(&text_of(&bytes_of(&text)), &text);
        prop_assert_eq!(&rewritten(&text, language, |_| None), &text);
        rewritten(&text, language, |_| Some(-77.0));
    }
}

#[test]
fn a_range_is_that_of_the_members_and_never_of_the_length() {
    const INT: [f64; 2] = [i32::MIN as f64, i32::MAX as f64];
    const BYTE: [f64; 2] = [-128.0, 127.0];
    for (language, text, range) in [
        (C, "typedef struct {\n signed char mg, eg;\n} Score;\nconst Score T[1] = {{1, 2}};", BYTE),
        (Cpp, "typedef int8_t Small;\nstruct P { Small mg; Small eg; };\nP T[1] = {{1, 2}};", BYTE),
        (Cpp, "struct P {\n int8_t mg, eg;\n unsigned f() { return 1; }\n};\nP T[1] = {{1, 2}};", BYTE),
        (Rust, "struct S(i8, i8);\nconst T: [S; 1] = [S(1, 2)];", BYTE),
        (Go, "type S struct {\n mg, eg int8\n}\nvar T = [1]S{{1, 2}}", BYTE),
        (Cpp, "struct P { unsigned char a; int b, c; };\nP T = {1, 2, 3};", INT),
        (C, "int T[SIZE][BYTE] = {1, 2, 3};", INT),
        (Cpp, "using A = std::array<int, CHAR>;\nA T = {1, 2, 3};", INT),
        (Rust, "const T: [i32; N as usize] = [1, 2, 3];", INT),
        (C, "size_t T[3] = {1, 2, 3};", [0.0, INT[1]]),
    ] {
        assert_eq!(tables(text, language)[0].cells[0][0].range, range, "{text}");
    }
}

#[test]
fn a_table_past_the_limit_takes_no_more_tokens_and_hides_nothing_after_it() {
    for cell in ["-1,", "{1, 2},", "Score::new(1, -2),\n"] {
        let text = |cells| {
            format!("namespace n {{ int A = 1; int Net[] = {{{}}}; int B = 2; }}", cell.repeat(cells))
        };
        let [long, longer] = [2, 4].map(|times| text(times * MAX_NUMBERS));
        assert_eq!(Code::parse(&long, Cpp).tokens.len(), Code::parse(&longer, Cpp).tokens.len());
        assert_eq!(listed(&long, Cpp), "A=1 B=2");
        assert_eq!(definitions(&long, Cpp)[1].tables.as_ref().unwrap_err().1, TOO_MANY_NUMBERS);
    }
}
