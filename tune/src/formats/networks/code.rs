//! The source files that give an engine a network: the code that evaluates it, the file of its weights, and a probe that
//! takes the code's place and prints what the engine passes. Their text is in `assets/network`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use temper_params::network::{MAX_WIDTH, Network, Shape, WIDTH_STEP};

use super::layout::{InputOrder, Layout, SQUARES};
use super::numbering::{Numbering, Placement};
use crate::formats::code::Language;

/// The probe prints this word, the engine's words and its side to move, and returns [`PROBE_ANSWER`].
pub const PROBE_MARK: &str = "tune-network";
pub const PROBE_ANSWER: i32 = 77;
const VERSION: u64 = 1;
const OUTPUT_BUCKETS: usize = 4;
const NO_NETWORK: &str = "there is no network yet";
const BEGIN: &str = "// The weights begin.";
const END: &str = "// The weights end.";
/// A template's line that starts with this opens a section, which is kept only if it is wanted.
const SECTION: &str = "//? ";

struct Templates {
    languages: &'static [Language],
    code: &'static str,
    weights: &'static str,
    probe: &'static str,
    /// What a hidden unit adds to the time of a node, in nanoseconds.
    unit_cost: f64,
}

macro_rules! templates {
    ($extension:literal, $languages:expr, $unit_cost:literal) => {
        Templates {
            languages: $languages,
            code: include_str!(concat!("../../../assets/network/code.", $extension)),
            weights: include_str!(concat!("../../../assets/network/weights.", $extension)),
            probe: include_str!(concat!("../../../assets/network/probe.", $extension)),
            unit_cost: $unit_cost,
        }
    };
}

static TEMPLATES: [Templates; 6] = [
    templates!("h", &[Language::C, Language::Cpp], 0.7),
    templates!("rs", &[Language::Rust], 1.0),
    templates!("go", &[Language::Go], 3.0),
    templates!("java", &[Language::Java], 2.0),
    templates!("cs", &[Language::CSharp], 1.0),
    templates!("js", &[Language::JavaScript], 10.0),
];
const ABOUT_CODE: &str = include_str!("../../../assets/network/about.txt");
const ABOUT_WEIGHTS: &str = include_str!("../../../assets/network/about-weights.txt");

/// The way that one engine's files are written.
pub struct Dialect {
    pub language: Language,
    templates: &'static Templates,
    /// The line that names the package, in Go and Java.
    package: String,
    /// Whether JavaScript has `import` in place of `require`.
    pub is_module: bool,
}

/// The layout that the code reads.
pub fn layout_of_code(width: usize) -> Layout {
    let layout = Layout::of(&Shape::mirrored(Default::default(), width, OUTPUT_BUCKETS));
    Layout { input_order: InputOrder::ByRole, ..layout.expect("the shape has one hidden layer") }
}

/// Whether a source file calls the code, whose names all have these words.
pub fn is_called_in(text: &str) -> bool {
    ["TUNE_NETWORK", "tune_network", "TuneNetwork", "tuneNetwork"].iter().any(|name| text.contains(name))
}

impl Dialect {
    /// That of this source file.
    pub fn of(path: &str, text: &str) -> Result<Self> {
        let language = Language::of(Path::new(path)).with_context(|| format!("{path} is no source file"))?;
        let has_package = matches!(language, Language::Go | Language::Java);
        let package = text.lines().map(str::trim).find(|line| has_package && line.starts_with("package "));
        let is_module = |line: &str| line.starts_with("import ") || line.starts_with("export ");
        Ok(Self {
            language,
            templates: templates_of(language)?,
            package: package.unwrap_or_default().to_owned(),
            is_module: path.ends_with(".mjs") || text.lines().any(is_module),
        })
    }

    pub fn unit_cost(&self) -> f64 {
        self.templates.unit_cost
    }

    /// `paths` are those of the code and of the weights.
    pub fn code(&self, paths: [&str; 2], numbering: &Numbering) -> String {
        let list = |numbers: &[usize]| {
            let line =
                |numbers: &[usize]| numbers.iter().map(|it| format!("{it},")).collect::<Vec<_>>().join(" ");
            numbers.chunks(8).map(line).collect::<Vec<_>>().join("\n")
        };
        let mut values =
            vec![("WHITE", numbering.white_to_move.to_string()), ("WORDS", numbering.words.to_string())];
        let placement = match &numbering.placement {
            Placement::Mailbox { word_of_square, piece_of_word } => {
                // The C code compares 64 words at a time, and has 64 for a word that is no square.
                let square = |word| word_of_square.iter().position(|&it| it == word).unwrap_or(SQUARES);
                let square_of_word: Vec<_> =
                    (0..numbering.words.next_multiple_of(SQUARES)).map(square).collect();
                values.push(("SQUARE_OF_WORD", list(&square_of_word)));
                values.push(("CODES", piece_of_word.len().to_string()));
                values.extend([
                    ("WORD_OF_SQUARE", list(word_of_square)),
                    ("PIECE_OF_WORD", list(piece_of_word)),
                ]);
                "mailbox"
            }
            Placement::Bitboards { words_of_piece, square_of_bit } => {
                values.extend([
                    ("WORDS_OF_PIECE", list(words_of_piece)),
                    ("SQUARE_OF_BIT", list(square_of_bit)),
                ]);
                "bitboards"
            }
        };
        let side = if numbering.is_for_white { "for_white" } else { "for_mover" };
        self.filled(&[ABOUT_CODE, self.templates.code].concat(), paths, &[placement, side], values)
    }

    /// The text of both files.
    pub fn probe(&self, paths: [&str; 2]) -> [String; 2] {
        let values = vec![("MARK", PROBE_MARK.to_owned()), ("ANSWER", PROBE_ANSWER.to_string())];
        [self.filled(self.templates.probe, paths, &[], values), format!("{}\n", self.package)]
    }

    /// With no `network`, the code leaves every position to the engine's own eval.
    pub fn weights(&self, paths: [&str; 2], layout: &Layout, network: Option<&Network>) -> Result<String> {
        let Layout { width, scale, .. } = *layout;
        let (numbers, about) = match network {
            Some(network) => {
                let positions = network.learnt_from.unwrap_or(0);
                (
                    layout.numbers_of(network)?,
                    format!("width {width}, scale {scale}, learnt from {positions} positions"),
                )
            }
            None => (vec![0], NO_NETWORK.to_owned()),
        };
        let quote = if self.language == Language::Java { "\"" } else { "" };
        let row = |row: &[i16]| {
            format!("{quote}{}{quote},\n", row.iter().map(i16::to_string).collect::<Vec<_>>().join(","))
        };
        let values = vec![
            ("DESCRIPTION", format!("Version {VERSION}: {about}.")),
            ("READY", network.is_some().to_string()),
            ("READY_NUMBER", u8::from(network.is_some()).to_string()),
            ("WIDTH", width.to_string()),
            ("SCALE", scale.to_string()),
            ("COUNT", layout.weight_count().to_string()),
            ("ROWS", format!("{BEGIN}\n{}{END}", numbers.chunks(width).map(row).collect::<String>())),
        ];
        Ok(self.filled(&[ABOUT_WEIGHTS, self.templates.weights].concat(), paths, &[], values))
    }

    fn filled(
        &self,
        template: &str,
        paths: [&str; 2],
        sections: &[&str],
        mut values: Vec<(&str, String)>,
    ) -> String {
        let [code, weights] = paths.map(Path::new);
        let text_of =
            |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().into_owned();
        values.extend([
            ("PACKAGE", self.package.clone()),
            ("CLASS", text_of(code.file_stem())),
            ("WEIGHTS_CLASS", text_of(weights.file_stem())),
            ("WEIGHTS_FILE", text_of(weights.file_name())),
        ]);
        let (mut text, mut is_wanted) = (String::new(), true);
        for line in template.lines() {
            if let Some(section) = line.strip_prefix(SECTION) {
                let own = if self.is_module { "module" } else { "script" };
                is_wanted = ["all", own].contains(&section) || sections.contains(&section);
            } else if is_wanted {
                let indent = &line[..line.len() - line.trim_start().len()];
                let fill = |line: String, (name, value): &(&str, String)| {
                    line.replace(&format!("{{{{{name}}}}}"), value)
                };
                text += &values.iter().fold(line.to_owned(), fill).replace('\n', &format!("\n{indent}"));
                text.push('\n');
            }
        }
        text
    }
}

/// Refuses a language that we write no code for.
pub fn ensure_code_exists(language: Language) -> Result<()> {
    templates_of(language).map(drop)
}

fn templates_of(language: Language) -> Result<&'static Templates> {
    match TEMPLATES.iter().find(|it| it.languages.contains(&language)) {
        Some(templates) => Ok(templates),
        None if language == Language::Python => bail!(
            "a network would not pay in plain Python: even a small one takes about a thousand steps for each eval\n  \
             `tune texel` or `tune auto` can fit the eval that the engine has"
        ),
        None => bail!(
            "network code is written only for C, C++, Rust, Go, Java, C# and JavaScript\n  \
             for an engine with inference code of its own, describe its network under [network] in tune.toml"
        ),
    }
}

/// Whether a file of weights has any.
pub fn has_weights(text: &str) -> bool {
    !text.lines().take(ABOUT_WEIGHTS.lines().count()).any(|line| line.contains(NO_NETWORK))
}

/// What [`Dialect::weights`] wrote, even after a formatter has laid it out anew.
pub fn read_weights(text: &str) -> Result<Option<(Layout, Network)>> {
    let numbers = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_digit() && c != '-').filter(|it| !it.is_empty());
        words.map(str::parse::<i64>).collect::<Result<Vec<_>, _>>().ok()
    };
    let about = text.lines().find_map(|line| line.trim().strip_prefix("// Version ")).and_then(numbers);
    let (width, scale, positions) = match about.as_deref() {
        Some(&[version, ..]) if version > VERSION as i64 => {
            bail!("it has version {version}\n  upgrade tune to open it")
        }
        Some([_]) if !has_weights(text) => return Ok(None),
        Some(&[_, width, scale, positions]) => (width as usize, i32::try_from(scale)?, positions as u64),
        _ => bail!(
            "it lacks the line that gives its version and width\n  restore it, or delete it and run `tune init --network`"
        ),
    };
    ensure!(
        (1..=MAX_WIDTH).contains(&width) && width.is_multiple_of(WIDTH_STEP),
        "no network has the width {width}"
    );
    let layout = Layout { scale, ..layout_of_code(width) };
    layout.check()?;
    let body = text.split_once(BEGIN).and_then(|it| it.1.split_once(END)).map_or("", |it| it.0);
    let weights = numbers(body)
        .and_then(|all| all.into_iter().map(|it| i16::try_from(it).ok()).collect::<Option<Vec<_>>>());
    let weights = weights.filter(|it| it.len() == layout.weight_count()).with_context(|| {
        format!(
            "it is damaged: a width of {width} takes {} weights of 16 bits\n  restore it",
            layout.weight_count()
        )
    })?;
    let network = Network { learnt_from: Some(positions), ..layout.network_of(&weights) };
    Ok(Some((layout, network)))
}
