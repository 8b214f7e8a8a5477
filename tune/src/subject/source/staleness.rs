//! Many a Makefile rebuilds an object only if its own source is newer. So the sources that a change reaches are made new.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::formats::code::Language;

const UNIT_EXTENSIONS: [&str; 4] = ["c", "cc", "cpp", "cxx"];

/// Those of the `sources` in `dir` that may depend on one of the `changed` files.
pub fn reached_by<'a>(changed: &[&str], sources: &'a [String], dir: &Path) -> BTreeSet<&'a str> {
    let is_like_c = |file: &str| matches!(Language::of(Path::new(file)), Some(Language::C | Language::Cpp));
    // A network may be named in a build file, and a module by a word that is no file name.
    if !changed.iter().all(|file| is_like_c(file)) {
        return sources.iter().map(String::as_str).collect();
    }
    let texts: Vec<_> = sources.iter().map(|file| fs::read(dir.join(file)).unwrap_or_default()).collect();
    let (mut reached, mut included) = (BTreeSet::new(), changed.to_vec());
    while let Some(file) = included.pop() {
        let name = file.rsplit('/').next().unwrap_or_default();
        // A unit is often named in a comment, and counts only where a quote ends its name.
        let is_unit =
            Path::new(name).extension().is_some_and(|it| UNIT_EXTENSIONS.iter().any(|unit| it == *unit));
        let mention = if is_unit { format!("{name}\"") } else { name.to_owned() };
        for (source, text) in sources.iter().zip(&texts) {
            if memchr::memmem::find(text, mention.as_bytes()).is_some() && reached.insert(source.as_str()) {
                included.push(source);
            }
        }
    }
    reached
}
