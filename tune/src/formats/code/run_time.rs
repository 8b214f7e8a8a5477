//! Rewrites source so that some of its numbers are read as the program starts, from the variable `TUNE_DIALS`.
//!
//! It knows C, C++ and Rust. A number that the compiler must know makes the build fail, so the result has to be tried.

use std::collections::BTreeMap;
use std::path::Path;

use super::language::Language;
use super::literal::Literal;
use super::syntax::BOM;
use super::token::{Code, Kind, Role};

/// Each file's text, by its path.
type Files = BTreeMap<String, String>;
/// The new text for each range of bytes in a file.
type Edits = BTreeMap<[usize; 2], String>;

/// A number to read at run time. Its place in the list is that of its value in the variable.
pub struct Wanted<'a> {
    pub file: &'a str,
    /// As `Margins[2]`.
    pub element: String,
    pub literal: &'a Literal,
}

impl Wanted<'_> {
    /// As `[2]`, or nothing.
    fn indices(&self) -> &str {
        self.element.find('[').map_or("", |at| &self.element[at..])
    }

    /// The index of its token, and its bytes with sign and suffix.
    fn place_in(&self, code: &Code) -> (usize, [usize; 2]) {
        let at = code.within(&self.literal.span).end - 1;
        (at, [self.literal.span.start, code.tokens[at].end()])
    }
}

/// The `sources` that change. `None` for a language that it does not know.
pub fn read_at_run_time(sources: &Files, wanted: &[Wanted]) -> Option<Files> {
    let are_all = |test: fn(Language) -> bool| {
        wanted.iter().all(|it| Language::of(Path::new(it.file)).is_some_and(test))
    };
    if are_all(Language::is_like_c) {
        Some(in_c(sources, wanted))
    } else {
        are_all(|it| it == Language::Rust).then(|| in_rust(sources, wanted))
    }
}

/// `text` with these lines before its first.
pub fn with_first_lines(text: &str, lines: &str) -> String {
    format!("{lines}{}", text.strip_prefix(BOM).unwrap_or(text))
}

fn edited(text: &str, edits: &Edits) -> String {
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|(&[start, end], new)| text.replace_range(start..end, new));
    text
}

fn in_c(sources: &Files, wanted: &[Wanted]) -> Files {
    let usual: Vec<_> = wanted.iter().map(|it| it.literal.value.to_string()).collect();
    let helpers = include_str!("../../../assets/dials.h").replace("USUAL_VALUES", &usual.join(", "));
    let rewrite = |(file, text): (&String, &String)| {
        let (code, mut edits) = (Code::parse(text, Language::to_read(Path::new(file))), Edits::new());
        for (index, number) in wanted.iter().enumerate().filter(|(_, it)| it.file == file) {
            edit_in_c(&code, number, index, &mut edits);
        }
        (file.clone(), with_first_lines(&edited(text, &edits), &helpers))
    };
    sources.iter().filter(|(file, _)| wanted.iter().any(|it| it.file == *file)).map(rewrite).collect()
}

fn edit_in_c(code: &Code, number: &Wanted, index: usize, edits: &mut Edits) {
    let (tokens, (at, bytes)) = (&code.tokens, number.place_in(code));
    let (usual, place) = (&code.text[bytes[0]..bytes[1]], tokens[at].place);
    // A real number may be written without a point.
    let is_cut = number.literal.decimals.is_some() && !usual.contains(['.', 'e', 'E']);
    let value = format!("((__typeof__({}))tune_dial({index}))", if is_cut { "0.0" } else { usual });
    let is_in_directive = |at: usize| {
        tokens[..=at].iter().rfind(|it| it.starts_line).is_some_and(|it| it.text.starts_with('#'))
    };
    let Some(target) = place.target.filter(|_| !is_in_directive(at)) else {
        edits.insert(bytes, value);
        return;
    };
    let ends_a_statement = |&at: &usize| {
        let token = &tokens[at];
        token.text == ";"
            || (token.is_any(&["{", "}"]) && token.place.target.is_none())
            || is_in_directive(at)
    };
    let head = &tokens[(0..at).rfind(ends_a_statement).map_or(0, |it| it + 1)..at];
    let (has, is_global) = (|word: &str| head.iter().any(|it| it.text == word), place.function.is_none());
    for token in head {
        let new = match token.text {
            "constexpr" if has("if") => continue,
            // Only an inline member of a class may be initialised at run time.
            "constexpr" if is_global && has("static") && !has("inline") => "inline const",
            "constexpr" => "const",
            "const" if is_global => "TUNE_CONST",
            "static" if !is_global && (has("const") || has("constexpr")) => "",
            _ => continue,
        };
        edits.insert([token.start, token.end()], new.to_owned());
    }
    match tokens[at..].iter().find(|it| it.text == ";").filter(|_| is_global) {
        Some(end) => {
            let assignment = format!(" TUNE_SET({index}, {}{}, {value})", target.name, number.indices());
            edits.entry([end.end(); 2]).or_default().push_str(&assignment);
            edits.insert(bytes, format!("TUNE_START({usual}, {value})"))
        }
        None => edits.insert(bytes, value),
    };
}

/// A constant of Rust stays as it is, and each use of it in a function is wrapped.
fn in_rust(sources: &Files, wanted: &[Wanted]) -> Files {
    let is_rust = |(file, _): &(&String, &String)| Language::of(Path::new(file)) == Some(Language::Rust);
    let mut files: Vec<_> = (sources.iter().filter(is_rust))
        .map(|(file, text)| (file, Code::parse(text, Language::Rust), Edits::new()))
        .collect();
    for (index, number) in wanted.iter().enumerate() {
        let Some(own) = files.iter().position(|it| it.0 == number.file) else { continue };
        let (at, bytes) = number.place_in(&files[own].1);
        let constant = constant_around(&files[own].1, at);
        let (function, cell) = match number.indices().trim_matches(['[', ']']) {
            cell if !cell.is_empty() && constant.is_some() => ("cell", format!("{cell}, ")),
            _ => ("value", String::new()),
        };
        for (position, (_, code, edits)) in files.iter_mut().enumerate() {
            let inline = Vec::from_iter((position == own).then_some(bytes));
            for bytes in constant.map_or(inline, |name| uses_in_functions(code, name)) {
                let text = edits.entry(bytes).or_insert_with(|| code.text[bytes[0]..bytes[1]].to_owned());
                *text = format!("self::tune_dials::{function}({text}, {cell}{index})");
            }
        }
    }
    let changed = files.into_iter().filter(|(_, _, edits)| !edits.is_empty());
    let helpers = include_str!("../../../assets/dials.rs");
    changed.map(|(file, code, edits)| (file.clone(), edited(code.text, &edits) + helpers)).collect()
}

/// The name of the `const` or `static` whose value holds this token.
fn constant_around<'a>(code: &Code<'a>, at: usize) -> Option<&'a str> {
    let name = code.tokens[at].place.target?.name;
    let declaration = code.tokens[..at].windows(2).rfind(|two| two[1].text == name)?;
    declaration[0].is_any(&["const", "static"]).then_some(name)
}

/// The bytes of each, with the path before the name.
fn uses_in_functions(code: &Code, name: &str) -> Vec<[usize; 2]> {
    let tokens = &code.tokens;
    let use_at = |at: usize| {
        let mut first = at;
        while first > 2 && tokens[first - 1].text == "::" && tokens[first - 2].kind == Kind::Word {
            first -= 2;
        }
        let is_read = !tokens[first - 1].is_any(&["const", "static", "use", "."]);
        is_read.then(|| [tokens[first].start, tokens[at].end()])
    };
    let is_named = |&at: &usize| {
        let token = &tokens[at];
        token.text == name && token.place.function.is_some() && token.place.role != Role::Structure
    };
    (1..tokens.len()).filter(is_named).filter_map(use_at).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::formats::code::Definitions;

    /// Builds the program with those `elements` read at run time, and gives what it prints as it is and with 2, 3, 4….
    fn printed(file: &str, text: &str, elements: &[&str], compiler: &str) -> [String; 2] {
        let definitions = Definitions::of(&Code::parse(text, Language::to_read(Path::new(file))));
        let named = |index: usize| Some(definitions.all[index].tables_named(&definitions.name_of(index)?));
        let tables: Vec<_> = (0..definitions.all.len()).filter_map(named).flatten().collect();
        let find = |name: &&str| {
            let (element, literal) =
                tables.iter().flat_map(|it| it.elements()).find(|it| it.0 == *name).unwrap();
            Wanted { file, element, literal }
        };
        let wanted: Vec<_> = elements.iter().map(find).collect();
        let files = read_at_run_time(&Files::from([(file.to_owned(), text.to_owned())]), &wanted).unwrap();
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(file), &files[file]).unwrap();
        let built = Command::new(compiler).args([file, "-o", "out"]).current_dir(&dir).output().unwrap();
        assert!(built.status.success(), "{}\n{}", String::from_utf8_lossy(&built.stderr), files[file]);
        [None, Some(("TUNE_DIALS", "2 3 4 5 6.5"))].map(|variable| {
            String::from_utf8(Command::new(dir.path().join("out")).envs(variable).output().unwrap().stdout)
                .unwrap()
        })
    }

    const ELEMENTS: [&str; 5] = ["A", "B", "Table[1]", "main@x", "R"];
    const PRINTED: [&str; 2] = ["10 -20 30 40 50 0.5", "2 3 30 4 5 6.5"];

    #[test]
    fn constants_of_c_are_read_as_the_program_starts() {
        let text = "#include <stdio.h>\n#define A 10\nconst int B = -20;\nstatic const short Table[] = {30, 40};\ndouble R = 0.5;\n\
            int main(void) { int x = 50; printf(\"%d %d %d %d %d %g\", A, B, Table[0], Table[1], x, R); }";
        assert_eq!(printed("a.c", text, &ELEMENTS, "cc"), PRINTED);
    }

    #[test]
    #[ignore = "needs a C++ compiler"]
    fn constants_of_cpp_are_read_as_the_program_starts() {
        let text = "#include <cstdio>\nnamespace n { constexpr int A = 10; }\nstruct S { static constexpr int B = -20; };\n\
            constexpr short Table[] = {30, 40};\nconst float R = 0.5f;\n\
            int main() { const int x = 50; printf(\"%d %d %d %d %d %g\", n::A, S::B, Table[0], Table[1], x, R); }";
        assert_eq!(printed("a.cpp", text, &ELEMENTS, "c++"), PRINTED);
    }

    #[test]
    fn constants_of_rust_are_read_as_the_program_starts() {
        let text = "mod n { pub const A: u8 = 10; }\nconst B: i32 = -20;\nconst Table: [i16; 2] = [30, 40];\nstatic R: f32 = 0.5;\n\
            fn main() { let x = 50; let all = (n::A, B, Table[0], Table[1], x, R);\n\
            print!(\"{} {} {} {} {} {}\", all.0, all.1, all.2, all.3, all.4, all.5); }";
        assert_eq!(printed("a.rs", text, &ELEMENTS, "rustc"), PRINTED);
    }
}
