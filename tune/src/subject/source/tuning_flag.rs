//! Turns on the macro or the Cargo feature that makes an engine's tunables UCI options.
//!
//! It does so in the files of a scratch copy, and so works with any build command.

use std::path::Path;

use super::numbers::Files;
use crate::formats::code::{self, Language};

pub const MANIFEST: &str = "Cargo.toml";

/// Those of the `sources` that change with it.
pub fn files_with(flag: &str, sources: &Files) -> Files {
    let with_flag = |(file, text): (&String, &String)| {
        let changed = match Language::of(Path::new(file)) {
            None if file.ends_with(MANIFEST) => with_default_feature(text, flag)?,
            Some(Language::C | Language::Cpp) => {
                code::with_first_lines(text, &format!("#ifndef {flag}\n#define {flag} 1\n#endif\n"))
            }
            Some(Language::CSharp) => code::with_first_lines(text, &format!("#define {flag}\n")),
            _ => return None,
        };
        Some((file.clone(), changed))
    };
    sources.iter().filter(|(_, text)| text.contains(flag)).filter_map(with_flag).collect()
}

fn with_default_feature(manifest: &str, feature: &str) -> Option<String> {
    let mut manifest: toml::Table = toml::from_slice(&code::bytes_of(manifest)).ok()?;
    let features = manifest.get_mut("features")?.as_table_mut().filter(|it| it.contains_key(feature))?;
    features.entry("default").or_insert(toml::Value::Array(Vec::new())).as_array_mut()?.push(feature.into());
    Some(code::text_of(toml::to_string(&manifest).ok()?.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_joins_the_default_ones_of_the_package_that_has_it() {
        let sources = [
            ("Cargo.toml", "[workspace]\nmembers = ['spsa']"),
            ("spsa/Cargo.toml", "[features]\ndefault = ['simd']\nsimd = []\nspsa = []"),
        ];
        let changed =
            files_with("spsa", &sources.map(|(file, text)| (file.to_owned(), text.to_owned())).into());
        assert_eq!(changed.keys().collect::<Vec<_>>(), ["spsa/Cargo.toml"]);
        assert!(changed["spsa/Cargo.toml"].contains(r#"default = ["simd", "spsa"]"#), "{changed:?}");
    }
}
