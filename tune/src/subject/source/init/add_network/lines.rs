//! The lines that call the network's code, in each language.

use super::entry::Entry;
use super::members::Array;
use crate::formats::code::Language;
use crate::formats::networks::code::Dialect;
use crate::subject::source::hook::Hook;

/// The names of the code's file and of its weights' file, beside the source file `eval`.
pub fn paths_beside(eval: &str, language: Language) -> [String; 2] {
    let folder = &eval[..eval.rfind('/').map_or(0, |at| at + 1)];
    let extension = if language.is_like_c() { "h" } else { eval.rsplit('.').next().unwrap_or_default() };
    let has_classes = matches!(language, Language::Java | Language::CSharp);
    let stems = if has_classes { ["TuneNetwork", "TuneWeights"] } else { ["tune_network", "tune_weights"] };
    stems.map(|stem| format!("{folder}{stem}.{extension}"))
}

/// The ways to pass the elements of an array, one of which may suit its type.
pub fn ways_to_pass(Array { expression: array, has_rows }: &Array, language: Language) -> Vec<String> {
    match (language, has_rows) {
        (Language::Rust, _) => {
            let flatten = if *has_rows { ".flatten()" } else { "" };
            ["*it", "it.0"].map(|word| format!("{array}.iter(){flatten}.map(|it| {word} as u64)")).into()
        }
        (Language::Go, false) => {
            vec![format!("for _, word := range &{array} {{ network.add(uint64(word)) }}")]
        }
        (Language::Go, true) => {
            vec![format!(
                "for row := range {array} {{ for _, word := range &{array}[row] {{ network.add(uint64(word)) }} }}"
            )]
        }
        (Language::Java, false) => vec![format!("network.add({array});")],
        (Language::Java, true) => {
            vec![format!(
                "for (int networkRow = 0; networkRow < {array}.length; networkRow++) network.add({array}[networkRow]);"
            )]
        }
        (Language::CSharp, false) => {
            vec![format!("foreach (var networkWord in {array}) network.Add((long)networkWord);")]
        }
        (Language::CSharp, true) => vec![format!(
            "foreach (var networkRow in {array}) foreach (var networkWord in networkRow) network.Add((long)networkWord);"
        )],
        (Language::JavaScript, false) => vec![array.clone()],
        (Language::JavaScript, true) => vec![format!("{array}.flat()")],
        (_, false) => vec![format!("NETWORK_ADD_ARRAY(network, {array});")],
        (_, true) => vec![format!("NETWORK_ADD_ROWS(network, {array});")],
    }
}

/// The ways to make a number of the side to move, one of which may suit its type.
pub fn ways_to_count(side: &str, language: Language) -> Vec<String> {
    match language {
        Language::Rust => vec![format!("{side} as i64")],
        Language::Go => vec![format!("int({side})"), format!("networkBit({side})")],
        Language::Java => vec![side.to_owned(), format!("{side} ? 1 : 0"), format!("{side}.ordinal()")],
        Language::CSharp => vec![format!("(int){side}"), format!("{side} ? 1 : 0")],
        Language::JavaScript => vec![side.to_owned(), format!("{side} === \"w\"")],
        _ => vec![format!("(int){side}")],
    }
}

/// `pieces` are from [`ways_to_pass`], and `side` is from [`ways_to_count`].
pub fn call(entry: &Entry, dialect: &Dialect, code: &str, pieces: &[String], side: &str) -> Vec<Hook> {
    let (code, result) = (code.rsplit('/').next().unwrap_or(code), entry.result_type());
    let cast = if result == "int" { String::new() } else { format!("({result}) ") };
    let block = |ready: &str, begin: &str, end: String| {
        let inside = [begin].into_iter().chain(pieces.iter().map(String::as_str)).chain([end.as_str()]);
        [format!("if {ready} {{")]
            .into_iter()
            .chain(inside.map(|it| format!("\t{it}")))
            .chain(["}".to_owned()])
            .collect()
    };
    let (import, lines): (Option<String>, Vec<String>) = match dialect.language {
        Language::Rust => {
            let pieces =
                pieces[1..].iter().fold(pieces[0].clone(), |all, next| format!("{all}.chain({next})"));
            let lines = [
                format!("#[path = \"{code}\"]"),
                "mod tune_network;".to_owned(),
                format!("if let Some(score) = tune_network::evaluate({pieces}, {side}) {{"),
                "\treturn score as _;".to_owned(),
                "}".to_owned(),
            ];
            (None, lines.into())
        }
        Language::Go => {
            let end = format!(
                "if score, hasScore := network.evaluate({side}); hasScore {{ return {result}(score) }}"
            );
            (None, block("tuneNetworkReady", "network := networkBegin()", end))
        }
        Language::Java => {
            let end = format!("if (network.evaluate({side})) return {cast}network.score;");
            (None, block("(TuneNetwork.READY)", "TuneNetwork network = TuneNetwork.begin();", end))
        }
        Language::CSharp => {
            let end = format!("if (network.Evaluate({side})) return {cast}network.Score;");
            (None, block("(TuneNetwork.Ready)", "var network = TuneNetwork.Begin();", end))
        }
        Language::JavaScript => {
            let import = match dialect.is_module {
                true => format!("import tuneNetwork from \"./{code}\";"),
                false => format!("const tuneNetwork = require(\"./{code}\");"),
            };
            let pieces =
                if let [only] = pieces { only.clone() } else { format!("[...{}]", pieces.join(", ...")) };
            let lines = [
                format!("const networkScore = tuneNetwork.evaluate({pieces}, {side});"),
                "if (networkScore !== null) return networkScore;".to_owned(),
            ];
            (Some(import), lines.into())
        }
        _ => {
            let end = format!("if (network_evaluate(network, {side})) return network->score;");
            (
                Some(format!("#include \"{code}\"")),
                block("(TUNE_NETWORK_READY)", "TuneNetwork *network = network_begin();", end),
            )
        }
    };
    import.map(|line| entry.import(&line)).into_iter().chain([entry.hook(&lines)]).collect()
}
