//! Turns the parameter files into typed constants.

#[path = "src/fingerprint.rs"]
mod fingerprint;

use std::path::{Path, PathBuf};
use std::{env, fs};

use temper_params::{Entry, Eval, ParamFile, ParamSet, Role};

fn main() {
    let dir = PathBuf::from(env::var_os("DEP_TEMPERPARAMS_DIR").expect("temper-params names its folder"));
    // The other files of the set are compiled into this script, so a change to them runs it again too.
    for file in ParamFile::ALL {
        println!("cargo::rerun-if-changed={}", dir.join(file.file_name()).display());
    }
    println!("cargo::rerun-if-changed=src");
    let source = fingerprint::source_fingerprint(Path::new("src")).expect("the source is readable");
    println!("cargo::rustc-env=TEMPER_SOURCE_FINGERPRINT={source}");
    match ParamSet::checked_builtin() {
        Ok(set) => {
            let out = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("params.rs");
            fs::write(out, eval_source(&set) + &search_source(&set)).expect("OUT_DIR is writable");
        }
        Err(error) => error.to_string().lines().for_each(|line| println!("cargo::error={line}")),
    }
}

/// An enum for each role, whose values are the terms' first slots, and the weight in each slot.
fn eval_source(set: &ParamSet) -> String {
    let mut terms = Vec::new();
    let mut slots = 0;
    for entry in set.entries().iter().filter(|entry| entry.file == ParamFile::Eval) {
        terms.push((entry, slots));
        slots += entry.len.unwrap_or(1);
    }
    let enums =
        [("Term", Role::Linear), ("Danger", Role::Danger), ("Scale", Role::Scale)].map(|(name, role)| {
            let variants = lines(terms.iter().filter(|(entry, _)| entry.role == role), |(entry, slot)| {
                // `danger_base` is `Danger::Base`.
                let short =
                    entry.name.strip_prefix(&format!("{}_", name.to_lowercase())).unwrap_or(&entry.name);
                format!("#[doc = {:?}] {} = {slot},", entry.about, camel_case(short))
            });
            format!("#[derive(Clone, Copy)] #[repr(u16)] pub(crate) enum {name} {{\n{variants}}}\n")
        });
    let layout = lines(&terms, |&(entry, first_slot)| {
        let (name, len, tapered) = (&entry.name, entry.len, entry.tapered);
        let first_element = entry.slot_names().swap_remove(0) + if tapered { ".mg" } else { "" };
        format!(
            "TermLayout {{ name: {name:?}, first_element: {first_element:?}, first_slot: {first_slot}, \
             len: {len:?}, tapered: {tapered} }},"
        )
    });
    let values_of = |entry: &Entry| -> Vec<_> {
        entry.slot_names().iter().map(|slot| weight(set, entry, slot)).collect()
    };
    let weights =
        lines(&terms, |(entry, _)| lines(values_of(entry), |(mg, eg)| format!("Tapered::new({mg}, {eg}),")));
    let mut idle = vec![false; slots];
    for &(entry, first_slot) in &terms {
        idle[first_slot] = values_of(entry).iter().all(|&weight| weight == (0, 0));
    }
    format!(
        "{}pub(crate) const SLOT_COUNT: usize = {slots};\n\
         pub(crate) const TERMS: &[TermLayout] = &[\n{layout}];\n\
         static IDLE_TERMS: IdleTerms = {idle:?};\n\
         static WEIGHTS: Weights = padded([\n{weights}]);\n",
        enums.concat()
    )
}

fn weight(set: &ParamSet, entry: &Entry, slot: &str) -> (i32, i32) {
    let value = |suffix| set.get(&format!("{slot}{suffix}")).expect("an entry has all its elements");
    if entry.tapered { (value(".mg"), value(".eg")) } else { (value(""), 0) }
}

/// A trait with a method for each search parameter.
fn search_source(set: &ParamSet) -> String {
    let entries: Vec<&Entry> = set.entries().iter().filter(|entry| entry.file == ParamFile::Search).collect();
    let methods = lines(entries.iter().enumerate(), |(index, Entry { name, about, .. })| {
        format!(
            "#[doc = {about:?}] #[inline(always)] fn {name}(&self) -> i32 {{ self.search_values()[{index}] }}"
        )
    });
    let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let values = Eval::ALL.map(|eval| {
        names.iter().filter_map(|name| Some(set.element_for(eval, name)?.value)).collect::<Vec<_>>()
    });
    let count = names.len();
    format!(
        "pub(crate) trait Params: Sync {{\n\
         fn weights(&self) -> &Weights;\n\
         #[inline(always)] fn idle_terms(&self) -> &'static IdleTerms {{ &NONE_IDLE }}\n\
         fn search_values(&self) -> &SearchValues;\n{methods}}}\n\
         pub(crate) type SearchValues = [i32; {count}];\n\
         const SEARCH_NAMES: [&str; {count}] = {names:?};\n\
         const SEARCH_VALUES: [SearchValues; 2] = {values:?};\n"
    )
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| line(item) + "\n").collect()
}

fn camel_case(name: &str) -> String {
    name.split('_')
        .filter(|word| !word.is_empty())
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}
