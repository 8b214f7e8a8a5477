//! `--teacher` and `--widen`, for the commands that write positions.

use anyhow::Result;
use clap::Args;

use crate::cli::common::usage;
use crate::data::teach::{self, MAX_WIDENING, TeacherSpec};
use crate::formats::output::OutputFormat;
use crate::games::{Backend, Limit, Player};

#[derive(Args)]
#[command(next_help_heading = "Teaching")]
pub struct TeacherFlags {
    /// Who scores the positions anew: self, temper, none or a player; add ,@nodes=N for more than 300 [default: self with --widen, else none]
    #[arg(long, value_name = "WHO")]
    teacher: Option<TeacherSpec>,

    /// After each position add up to N quiet ones, a few random moves away; they have a score and no result
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=MAX_WIDENING))]
    pub widen: Option<u32>,
}

impl TeacherFlags {
    /// `own` gives the engine that `self` means.
    pub fn teacher(
        &self,
        limit: Option<Limit>,
        threads: usize,
        own: impl FnOnce() -> Result<Player>,
    ) -> Result<Option<Player>> {
        let by_default = if self.widen.is_some() { TeacherSpec::default() } else { TeacherSpec::Nobody };
        let mut teacher = self.teacher.as_ref().unwrap_or(&by_default).resolve(limit, own)?;
        if let Some(teacher) = &mut teacher {
            let (games, backend) = (tempfile::tempdir()?, Backend::local(threads));
            *teacher = teach::strongest_teacher(teacher, games.path(), &backend)?;
        }
        match &teacher {
            Some(teacher) => log::info!("Teacher: {}", teach::describe(teacher)),
            None if self.widens() => return Err(usage("--widen needs a teacher to label the new positions")),
            None => {}
        }
        Ok(teacher)
    }

    pub fn ensure_held_by(&self, format: OutputFormat, other_remedy: &str) -> Result<()> {
        match self.widens() && !matches!(format, OutputFormat::Epd | OutputFormat::Fen) {
            true => Err(usage(format!(
                "widened positions have no result, and this format needs one\n  write EPD{other_remedy}"
            ))),
            false => Ok(()),
        }
    }

    fn widens(&self) -> bool {
        self.widen.is_some_and(|copies| copies > 0)
    }
}
