//! The tunables that the author has declared, and the flag that makes them UCI options.

use std::collections::HashSet;

use anyhow::Result;

use super::flow::Flow;
use super::search::Constant;
use crate::formats::code::{self, Definition, Language, Tunable};
use crate::games::{self, EngineInfo, OptionKind};
use crate::io::interrupt;
use crate::subject::source::config::is_flag;
use crate::subject::source::numbers::{Files, bare_name};
use crate::subject::source::{Builder, tuning_flag};

/// Each costs a build.
const MAX_FLAGS_TRIED: usize = 3;

#[derive(Default)]
pub struct Declared<'a> {
    pub all: Vec<(&'a Definition, Constant)>,
    pub flag: Option<String>,
    pub note: Option<String>,
}

pub fn find<'a>(flow: &'a Flow<'a>, builder: &Builder) -> Result<Declared<'a>> {
    let in_files = flow.files.iter().map(|file| (file, code::tunables(&file.code, &file.definitions)));
    let mut found: Vec<_> =
        in_files.flat_map(|(file, all)| all.into_iter().map(move |it| (file, it))).collect();
    // The word that declares `Hash` declares options of any kind, in the same form.
    let is_setup = |it: &&Tunable| ["hash", "threads"].contains(&&*bare_name(&it.name).to_lowercase());
    let of_options: HashSet<_> = found.iter().map(|it| &it.1).filter(is_setup).map(|it| it.word).collect();
    found.retain(|(_, it)| !of_options.contains(it.word) && !games::is_setup_option(bare_name(&it.name)));
    if found.is_empty() || builder.config.engine.is_none() {
        return Ok(Declared::default());
    }
    let (sources, mut listed) = (builder.sources()?, None);
    let flags = likely_flags(flow, &found.iter().map(|it| it.1.word).collect());
    for flag in [None].into_iter().chain(flags.into_iter().map(Some)) {
        let files = flag.map_or_else(Files::new, |flag| tuning_flag::files_with(flag, &sources));
        let info = builder.with(|scratch| {
            scratch.build_to_play(&files).and_then(|()| games::declared(&scratch.program()?))
        });
        interrupt::check()?;
        let lists_some = |info: &EngineInfo| found.iter().any(|it| option_of(&it.1, info).is_some());
        listed = info.ok().filter(lists_some).map(|info| (flag.map(str::to_owned), info));
        if listed.is_some() {
            break;
        }
    }
    let (flag, info) = listed.unwrap_or_default();
    let is_unread = |name: &&str| {
        let tokens = flow.files.iter().flat_map(|file| &file.code.tokens);
        tokens.filter(|it| it.text.contains(name)).nth(1).is_none()
    };
    let unread: Vec<_> = found
        .iter()
        .filter(|it| it.1.range.is_some())
        .map(|it| bare_name(&it.1.name))
        .filter(is_unread)
        .collect();
    let note = unread.first().map(|first| {
        format!("{} of its tunables, such as {first}, are named only where they are declared, so they may do nothing", unread.len())
    });
    let all = found.into_iter().filter_map(|(file, tunable)| {
        let range = tunable.range.or_else(|| range_of_option(&tunable, &info))?;
        let Tunable { definition, name, literal, step, .. } = tunable;
        let name = format!("{}:{name}", file.path);
        Some((
            &file.definitions.all[definition],
            Constant { name, value: literal.value, range, step, line: literal.line },
        ))
    });
    Ok(Declared { all: all.collect(), flag, note })
}

/// The option that has its name, and its value unless that is a real number, which may be scaled.
fn option_of<'a>(Tunable { name, literal, .. }: &Tunable, info: &'a EngineInfo) -> Option<&'a OptionKind> {
    Some(&info.find(bare_name(name))?.kind).filter(|kind| match kind {
        OptionKind::Spin { default, .. } => *default as f64 == literal.value || literal.decimals.is_some(),
        kind => matches!(kind, OptionKind::Text { .. }),
    })
}

/// An option without a range of its own often has that of its whole type, so it reaches at most the value's size.
fn range_of_option(tunable @ Tunable { literal, .. }: &Tunable, info: &EngineInfo) -> Option<[f64; 2]> {
    const MIN_REACH: f64 = 2.0;
    let reach = literal.value.abs().max(if literal.decimals.is_some() { 0.0 } else { MIN_REACH });
    let [low, high] = [literal.value - reach, literal.value + reach].map(|end| literal.nearest(end));
    let range = match *option_of(tunable, info)? {
        OptionKind::Spin { min, max, .. } if literal.decimals.is_none() => {
            [low.max(min as f64), high.min(max as f64)]
        }
        _ => [low, high],
    };
    Some(range).filter(|[low, high]| low < high)
}

/// The conditions in the files that name one of the declaring `words`. The file that defines it comes first.
fn likely_flags<'a>(flow: &Flow<'a>, words: &HashSet<&str>) -> Vec<&'a str> {
    let has = |text: &str, before: &str| words.iter().any(|word| text.contains(&format!("{before}{word}")));
    let mut files: Vec<_> = flow.files.iter().map(|it| &it.code).filter(|code| has(code.text, "")).collect();
    files.sort_by_key(|code| !has(code.text, "define ") && !has(code.text, "macro_rules! "));
    let is_defined = |flag: &str| {
        let mut all = flow.files.iter().flat_map(|it| it.code.tokens.windows(2));
        all.any(|two| two[0].text.ends_with("define") && two[1].text == flag)
    };
    let mut seen = HashSet::new();
    let flags = files.into_iter().flat_map(|code| conditions(code.text, code.language));
    flags
        .filter(|flag| is_flag(flag) && seen.insert(*flag) && !is_defined(flag))
        .take(MAX_FLAGS_TRIED)
        .collect()
}

/// The Cargo features that Rust tests, or the words after `#if` and its kin.
fn conditions(text: &str, language: Language) -> Vec<&str> {
    if language == Language::Rust {
        let tests = text.split("feature").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('='));
        return tests.filter_map(|rest| rest.split('"').nth(1)).collect();
    }
    let directives = text.lines().filter_map(|line| line.trim().strip_prefix('#')?.trim().strip_prefix("if"));
    let words = directives.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_').skip(1));
    words.filter(|&word| word != "defined").collect()
}
