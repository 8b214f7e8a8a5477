//! Finds out whether the eval is a network: a file of data that the source names, and without which the
//! engine cannot tell who is ahead.

use std::fs;

use anyhow::Result;

use super::survey::Survey;
use crate::games;
use crate::io::interrupt;
use crate::subject::source::numbers::Files;
use crate::subject::source::{Builder, Scratch, files};

/// The least that 768 inputs and 16 neurons take.
const MIN_BYTES: u64 = 768 * 16;
/// Each costs a build.
const MAX_FILES_TRIED: usize = 3;

/// The network's file, if there is one.
pub fn find(survey: &Survey, builder: &Builder) -> Result<Option<String>> {
    if builder.config.engine.is_none() {
        return Ok(None);
    }
    let root = builder.project.root();
    let listed = files::list(root, false, &builder.project.variables)?.files;
    let build_files = listed.iter().filter(|it| it.is_code() && !it.is_source());
    let texts: Vec<_> = build_files.filter_map(|it| files::read_source(root, &it.path).ok()).collect();
    let is_suspect = |file: &&files::Listed| {
        file.kind == files::Kind::File
            && file.metadata.len() >= MIN_BYTES
            && !file.is_code()
            && !files::is_compiled(&root.join(&file.path))
            && survey.sources.values().chain(&texts).any(|text| text.contains(file.name()))
    };
    let mut suspects: Vec<_> = listed.iter().filter(is_suspect).collect();
    suspects.sort_by_key(|file| std::cmp::Reverse(file.metadata.len()));
    for file in suspects.into_iter().take(MAX_FILES_TRIED) {
        let bytes = fs::read(root.join(&file.path))?;
        if bytes.contains(&0) && holds_the_eval(builder, &file.path, &bytes)? {
            return Ok(Some(file.path.clone()));
        }
    }
    Ok(None)
}

/// Without its book or its tables of attacks or endings, an engine still counts the pieces.
fn holds_the_eval(builder: &Builder, file: &str, bytes: &[u8]) -> Result<bool> {
    let is_blind = |scratch: &mut Scratch| {
        scratch.build_to_play(&Files::new())?;
        games::is_blind_to_material(&scratch.program()?)
    };
    // Its start stays, as that may be a header.
    let mut blanked = bytes.to_vec();
    blanked[bytes.len() / 4..].fill(0);
    builder.with(|scratch| {
        if is_blind(scratch)? {
            return Ok(false);
        }
        scratch.overwrite(file, &blanked)?;
        let is_blind = is_blind(scratch);
        interrupt::check()?;
        scratch.overwrite(file, bytes).map(|()| is_blind.unwrap_or(false))
    })
}
