//! `tune data generate`

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::{format_for, print_result};
use super::teacher::TeacherFlags;
use crate::cli::cluster::ClusterFlags;
use crate::cli::common::{CommonFlags, usage};
use crate::cli::game_flags::GameFlags;
use crate::cli::numbers::fraction;
use crate::cli::value_enum::value_enum;
use crate::data::generate::{Generation, Settings, Start};
use crate::formats::output::OutputFormat;
use crate::games::{GameSettings, Limit, Player};
use crate::io as input;
use crate::io::interrupt::Interrupted;
use crate::matches::ensure_same_player;
use crate::run::Run;
use crate::subject::PlayerSpec;

const DEFAULT_NODES: u64 = 5000;
const DEFAULT_POSITIONS: u64 = 100_000;
const MAX_RANDOM_PLIES: i64 = 200;
const EXAMPLES: &str = "\
Here --nodes is 5,000 by default, and soft for a parameter folder: a search that passes it finishes its \
iteration. UCI has no such limit, so a program gets a plain `go nodes`.

Examples:
  tune data generate --positions 1000000 --out selfplay.epd.zst
  tune data generate --start chess324 --nodes 20000 --out selfplay.bf
  tune data generate --resume runs/generate-0001 --positions 2000000";

value_enum!(Start {
    Standard "standard",
    Chess324 "chess324": "King and rooks at home, the other pieces shuffled for each side: any engine can play it",
    Chess960 "chess960",
    Dfrc "dfrc": "Chess960 with each side shuffled on its own",
});

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct GenerateArgs {
    /// The file to write; .zst, .gz or .bz2 compresses it, and - is standard output
    #[arg(long, value_name = "FILE", required_unless_present = "resume")]
    out: Option<PathBuf>,

    /// What to write [default: bullet for .txt; bulletformat for .bf, .bin and .data; marlinformat for .marlin; viriformat for .viri and .vf; else epd]
    #[arg(long, value_name = "FORMAT")]
    format: Option<OutputFormat>,

    /// How many positions to take from games [default: 100,000]
    #[arg(long, value_name = "N")]
    positions: Option<NonZeroU64>,

    /// Who plays [default: our engine, with the parameters of --params]
    #[arg(long, value_name = "PLAYER")]
    engine: Option<PlayerSpec>,

    /// The starting positions, if there is no book [default: standard]
    #[arg(long, value_name = "KIND", conflicts_with = "book")]
    start: Option<Start>,

    /// Random plies before the player takes over [default: 8 or 9; none with a book, until it runs out]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=MAX_RANDOM_PLIES))]
    random_plies: Option<u32>,

    /// The chance that a move in a calm position is made at random, among those that hang nothing [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    explore: Option<f64>,

    /// Continue the run in this folder; --positions may raise its budget
    #[arg(long, value_name = "RUN", conflicts_with = "TeacherFlags")]
    resume: Option<PathBuf>,

    #[command(flatten)]
    teaching: TeacherFlags,

    #[command(flatten)]
    games: GameFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    common: CommonFlags,
}

impl GenerateArgs {
    pub fn run(self) -> Result<()> {
        self.common.start_rayon()?;
        let backend = self.cluster.backend(&self.common)?;
        let mut run = match &self.resume {
            Some(path) => Run::resume(path, |run, mut settings, state| {
                self.amend(&mut settings)?;
                Generation::resumed(run, settings, state, &backend)
            })?,
            None => Run::load(&self.common.runs_dir()?, || Generation::new(self.settings()?, &backend))?,
        };
        let generated = run.complete().inspect_err(|error| {
            if let Some(so_far) = run.outcome().filter(|_| error.is::<Interrupted>()) {
                log::info!("{so_far}");
            }
        })?;
        print_result(&self.common, &[&generated.out], &generated, &generated.to_string())
    }

    fn settings(&self) -> Result<Settings> {
        let out = self.out.as_deref().expect("clap requires it without --resume");
        let format = format_for(out, self.format, &self.common)?;
        self.common.subject()?.ensure_not_code(out)?;
        let mut games = softened(self.games.settings(DEFAULT_NODES)?);
        games.rules.exploration = self.explore.unwrap_or(0.0);
        let player = self.player(games.limit)?;
        self.teaching.ensure_held_by(format, "")?;
        Ok(Settings {
            teacher: self.teaching.teacher(None, self.common.threads(), || Ok(player.clone()))?,
            widen: self.teaching.widen.unwrap_or(0),
            player,
            games,
            start: self.start.unwrap_or_default(),
            random_plies: self.random_plies,
            positions: self.positions.map_or(DEFAULT_POSITIONS, NonZeroU64::get),
            out: input::lasting_path(out)?,
            format,
            seed: self.common.seed_or_fresh(),
        })
    }

    fn player(&self, limit: Limit) -> Result<Player> {
        match &self.engine {
            Some(spec) => spec.resolve(limit),
            None => self.common.subject()?.player("temper", limit),
        }
    }

    /// Flags may repeat a resumed run's settings, and change only its budget and the output's name.
    fn amend(&self, settings: &mut Settings) -> Result<()> {
        let out = self.out.as_deref().unwrap_or(&settings.out);
        let format =
            format_for(out, self.format.or(self.out.is_none().then_some(settings.format)), &self.common)?;
        // Both kinds of EPD have one extension.
        let keeps_fens =
            self.format.is_none() && (format, settings.format) == (OutputFormat::Epd, OutputFormat::Fen);
        let changes = [
            ("the output format", format != settings.format && !keeps_fens),
            ("--seed", self.common.seed.is_some_and(|seed| seed != settings.seed)),
            ("--start", self.start.is_some_and(|start| start != settings.start)),
            ("--random-plies", self.random_plies.is_some_and(|plies| Some(plies) != settings.random_plies)),
            ("--explore", self.explore.is_some_and(|share| share != settings.games.rules.exploration)),
            (
                "the limit, book or adjudication",
                softened(self.games.applied_to(&settings.games)?) != settings.games,
            ),
        ];
        if let Some((what, _)) = changes.iter().find(|(_, changed)| *changed) {
            return Err(usage(format!(
                "cannot resume: {what} differs from the run's\n  only --positions, --out, --threads and --cluster may change"
            )));
        }
        if self.engine.is_some() || self.common.params.is_some() {
            ensure_same_player(&settings.player, &self.player(settings.games.limit)?)?;
        }
        settings.out = input::lasting_path(out)?;
        settings.positions = self.positions.map_or(settings.positions, NonZeroU64::get);
        Ok(())
    }
}

/// A hard limit would cut off iterations, and waste their nodes.
fn softened(games: GameSettings) -> GameSettings {
    match games.limit {
        Limit::Nodes(nodes) => GameSettings { limit: Limit::SoftNodes(nodes), ..games },
        _ => games,
    }
}
