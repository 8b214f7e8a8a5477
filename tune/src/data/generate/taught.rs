//! Generated positions on their way to the output, widened and scored by a teacher.

use anyhow::Result;

use super::settings::Settings;
use super::store;
use crate::data::convert::{Conversion, Reordering};
use crate::data::teach::Labeller;
use crate::formats::ReadOptions;
use crate::games::Player;
use crate::io::Output;
use crate::run::RunDir;

/// Takes the first `positions` of the run, and says how many it wrote. The scores are cached, so this resumes.
pub fn write(
    settings: &Settings,
    teacher: &Player,
    run: &RunDir,
    positions: u64,
    threads: usize,
) -> Result<u64> {
    let scratch = tempfile::tempdir_in(run.path())?;
    let played = scratch.path().join(store::file_name(settings.format));
    store::copy_out(&settings.store_in(run), settings.format, positions, Output::create(&played, &[])?)?;
    let conversion = Conversion {
        inputs: vec![played],
        read: ReadOptions::default(),
        reordering: Reordering::default(),
        labeller: Some(Labeller::in_run(teacher, &settings.games.rules, threads, run.path())),
        widen: settings.widen,
        out: settings.out.clone(),
        format: settings.format,
        fill_missing: false,
        split: None,
        seed: settings.seed,
    };
    Ok(conversion.run()?.positions)
}
