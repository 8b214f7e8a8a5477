//! Which source files of a crate use which, read from their paths and `use` trees.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the crate's root, as in `["games", "book"]`.
pub type Module = Vec<String>;

/// Each file's module, and the modules that define what it uses.
pub fn graph<'a>(files: impl IntoIterator<Item = (&'a Path, &'a str)>) -> BTreeMap<Module, BTreeSet<Module>> {
    let paths: BTreeMap<Module, Vec<Use>> =
        files.into_iter().map(|(file, source)| (module_of(file), uses(&module_of(file), source))).collect();
    let used_by = |(module, uses): (&Module, &Vec<Use>)| {
        let used = uses.iter().filter(|used| !used.is_re_export).map(|used| defining(&paths, &used.path));
        (module.clone(), used.filter(|used| used != module).collect())
    };
    paths.iter().map(used_by).collect()
}

/// The code before any module of tests, without comment lines.
pub fn code(source: &str) -> String {
    let outside_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    outside_tests.lines().filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join(" ")
}

struct Use {
    path: Module,
    is_re_export: bool,
}

fn module_of(file: &Path) -> Module {
    let stem = file.with_extension("");
    stem.iter()
        .map(|part| part.to_str().unwrap().to_owned())
        .filter(|part| part != "mod" && part != "lib")
        .collect()
}

fn uses(module: &Module, source: &str) -> Vec<Use> {
    let (code, mut uses) = (code(source), Vec::new());
    let mut rest = code.as_str();
    while let Some(at) = rest.find(is_name) {
        let before = &code[..code.len() - rest.len() + at];
        let is_re_export = ["pub use ", ") use "].iter().any(|start| before.ends_with(start));
        rest = &rest[at..];
        let is_path = rest.trim_start_matches(is_name).starts_with("::");
        let paths = tree(&mut rest, module.clone()).into_iter().filter(|_| is_path);
        uses.extend(paths.map(|path| Use { path, is_re_export }));
    }
    uses
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '*'
}

/// Takes `a::b::{c, d::e}` off `rest`, and gives each of its paths from `base`.
fn tree(rest: &mut &str, mut base: Module) -> Vec<Module> {
    if let Some(inner) = rest.strip_prefix('{') {
        let mut paths = Vec::new();
        *rest = inner;
        loop {
            *rest = rest.trim_start_matches([' ', ',']);
            if let Some(after) = rest.strip_prefix('}') {
                *rest = after;
                return paths;
            }
            paths.extend(tree(rest, base.clone()));
        }
    }
    let (name, after) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
    match name {
        "crate" => base.clear(),
        "super" => _ = base.pop(),
        "self" => {}
        _ => base.push(name.to_owned()),
    }
    *rest = after.strip_prefix("::").unwrap_or(after);
    if after.starts_with("::") { tree(rest, base) } else { vec![base] }
}

/// The file that defines the item at `path`, through any re-exports.
fn defining(files: &BTreeMap<Module, Vec<Use>>, path: &[String]) -> Module {
    let len = (0..=path.len()).rev().find(|&len| files.contains_key(&path[..len])).unwrap_or(0);
    let (module, name) = (&path[..len], path.get(len));
    let re_export =
        files.get(module).into_iter().flatten().find(|used| used.is_re_export && used.path.last() == name);
    match re_export {
        Some(used) => defining(files, &used.path),
        None => module.to_vec(),
    }
}
