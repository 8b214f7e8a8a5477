//! `tune suite`

use serde_json::json;

use crate::support::Sandbox;

/// Ra8 mates, and so does Rb8.
const BACK_RANK: &str = "6k1/5ppp/8/8/8/8/8/RR4K1 w - -";
/// Only Rxd5 wins the queen.
const FREE_QUEEN: &str = "6k1/5ppp/8/3q4/8/8/5PPP/3R2K1 w - -";

#[test]
fn each_kind_of_answer_is_judged() {
    let sandbox = Sandbox::new();
    let cases = [
        (FREE_QUEEN, "bm Rxd5;", true),
        (FREE_QUEEN, "bm h3 Rd1xd5;", true),
        (FREE_QUEEN, "bm h3;", false),
        (FREE_QUEEN, "am Rxd5;", false),
        (FREE_QUEEN, "am h3;", true),
        (FREE_QUEEN, "dm 1;", false),
        (BACK_RANK, "dm 1;", true),
        (BACK_RANK, "bm Ra1-a8; ce +M1;", true),
        (BACK_RANK, "bm Rb1-b8; ce +M1;", true),
    ];
    sandbox.write("suite.epd", cases.map(|(fen, answer, _)| format!("{fen} {answer}\n")).concat());
    let result = sandbox.json("suite suite.epd --depth 4 --threads 2");
    let solved: Vec<_> =
        result["positions"].as_array().unwrap().iter().map(|attempt| &attempt["solved"]).collect();
    assert_eq!(solved, cases.map(|(_, _, solved)| solved));
    assert_eq!([&result["solved"], &result["total"], &result["mates_found"]], [6, 9, 3]);
    assert_eq!(result["points"], json!(null));
    assert!(result["nodes"].as_u64().unwrap() > 0);
    assert_eq!(result["nodes"], sandbox.json("suite suite.epd --depth 4 --threads 1")["nodes"]);
}

#[test]
fn answers_are_read_as_people_write_them() {
    const MATED_IN_ONE: &str = "7k/p7/6K1/8/8/8/8/1R6 b - -";
    let sandbox = Sandbox::new();
    let cases = [
        (BACK_RANK, "bm #1; id x;", true),
        (FREE_QUEEN, "bm #1; id x;", false),
        (BACK_RANK, "bm #-1; id x;", false),
        (MATED_IN_ONE, "bm #-2; id x;", true),
        (MATED_IN_ONE, "bm #2; id x;", false),
        (FREE_QUEEN, "bm Rxd5 id \"x\";", true),
        (FREE_QUEEN, "bm h3 am Rxd5 c1 \"bm Rxd5; id y\" id x", false),
        (FREE_QUEEN, "; bm Rxd5 ! h3 ?! ; id x", true),
        (FREE_QUEEN, "bm Rxd5; id x\0", true),
    ];
    sandbox.write("suite.epd", cases.map(|(fen, answer, _)| format!("{fen} {answer}\n")).concat());
    let result = sandbox.json("suite suite.epd --depth 6 --strict");
    for (index, (_, answer, solved)) in cases.into_iter().enumerate() {
        let attempt = &result["positions"][index];
        assert_eq!((&attempt["id"], &attempt["solved"]), (&json!("x"), &json!(solved)), "{answer}");
    }
}

#[test]
fn sts_points_are_read_in_both_spellings() {
    let sandbox = Sandbox::new();
    let first = r#"bm h3; id "one"; c0 "the marks: h3=10, Rxd5=3 (by hand)";"#;
    let second = r#"bm Rxd5; c0 "a remark"; c8 "10 2"; c9 "d1d5 h2h3";"#;
    sandbox.write("sts.epd", format!("{FREE_QUEEN} {first}\n{FREE_QUEEN} {second}\n"));
    let text = sandbox.ok("suite sts.epd --nodes 500").stdout;
    assert!(
        text.contains("Solved: 1 of 2")
            && text.contains("Points: 13 of 20")
            && text.contains("Unsolved: one"),
        "{text}"
    );
}

#[test]
fn a_bad_answer_names_its_line() {
    let sandbox = Sandbox::new();
    sandbox
        .write("suite.epd", format!("{FREE_QUEEN} bm Rxd5;\n{FREE_QUEEN} bm Qh8;\n{FREE_QUEEN} id \"x\";\n"));
    sandbox.fails("suite suite.epd", 1, &["line 2: \"Qh8\" in bm", "line 3: the position has no bm"]);
    assert_eq!(sandbox.json("suite suite.epd --skip-bad --nodes 100")["total"], 1);
}
