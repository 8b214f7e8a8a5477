//! `tune match`

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::game_flags::{GameFlags, ToleranceFlags};
use super::match_flags::MatchFlags;
use super::sprt_flags::SprtFlags;
use crate::games::{Backend, BookOrder, Limit, Player};
use crate::io::interrupt::Interrupted;
use crate::matches::{Match, MatchOptions, MatchSettings, Summary};
use crate::run::Run;
use crate::subject::PlayerSpec;

const DEFAULT_NODES: u64 = 5000;
const DEFAULT_GAMES: u64 = 1000;
const MAX_GAMES: u64 = 1_000_000_000_000;
/// Each thread keeps every engine running.
const MAX_PLAYERS: usize = 256;

const AFTER_HELP: &str = "\
A player is PATH[,Option=Value...]: a parameter folder, git:REV, or a UCI program. Keys with @ are the \
runner's: @name, @tc, @nodes, @depth, @movetime, @arg, @dir, @elo, @ponder, @restart. Write a comma as \\, in a value.
With no limit, each move gets 5000 nodes.

The arguments of fastchess and cutechess-cli work too, with their meanings and defaults. Flags of ours may join them, \
and --as fastchess or --as cutechess says whose they are.

Examples:
  tune match runs/texel-0001/new params --games 2000
  tune match params git:main --sprt 0,10
  tune match ./engine toga2,@elo=2900 glaurung,@elo=2850 --tc 8+0.08 --pgn games.pgn
  tune match ./a ./b ./c --tournament round-robin --games 200
  tune match -engine cmd=./a -engine cmd=./b -each tc=8+0.08 -rounds 200 -repeat -concurrency 4
  tune match --resume runs/match-0003";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct MatchArgs {
    /// Two or more players; by default the first plays each of the others
    #[arg(value_name = "PLAYER", required_unless_present = "resume")]
    players: Vec<PlayerSpec>,

    /// Games between each two players that meet; also caps an SPRT [default: 1000, or until the SPRT decides]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_GAMES))]
    games: Option<u64>,

    /// Add the games to this file
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,

    /// Continue the match in this run folder; --games may lengthen it
    #[arg(long, value_name = "RUN")]
    resume: Option<PathBuf>,

    /// Take the book from its first line on, not shuffled
    #[arg(long, requires = "book", help_heading = "Games")]
    no_shuffle: bool,

    /// Empty these files first, instead of adding to them
    #[arg(long, value_name = "KINDS", value_delimiter = ',', conflicts_with = "resume")]
    overwrite: Vec<OutputKind>,

    /// Warn of an option that a program lacks or would not take, and play without it
    #[arg(long, help_heading = "Games")]
    skip_bad_options: bool,

    #[command(flatten)]
    options: MatchFlags,

    #[command(flatten)]
    sprt: SprtFlags,

    #[command(flatten)]
    game: GameFlags,

    #[command(flatten)]
    tolerance: ToleranceFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum OutputKind {
    Pgn,
    Epd,
    Log,
}

impl MatchArgs {
    pub fn run(self) -> Result<()> {
        let backend = self.cluster.backend(&self.common)?;
        let mut run = match &self.resume {
            Some(path) => Run::resume(path, |run, stored, state| {
                let wanted = self.amended(&stored)?;
                Match::resumed(run, stored, state, wanted, &backend)
            })?,
            None => Run::load(&self.common.runs_dir()?, || self.new_match(&backend))?,
        };
        let error = match run.complete() {
            Ok(summary) => return self.print(&summary),
            Err(error) => error,
        };
        // The games so far are a result too.
        match run.outcome() {
            Some(summary) if error.is::<Interrupted>() => self.print(&summary)?,
            Some(summary) if summary.total_games > 0 => log::info!("{}", summary.to_string().trim_end()),
            _ => {}
        }
        Err(error)
    }

    fn new_match<'a>(&self, backend: &'a Backend) -> Result<Match<'a>> {
        let settings = self.settings()?;
        self.cluster.log.iter().try_for_each(|log| settings.ensure_not_an_input(log))?;
        let path_of = |kind: &OutputKind| match kind {
            OutputKind::Pgn => settings.pgn.clone(),
            OutputKind::Epd => settings.options.epd.clone(),
            OutputKind::Log => self.cluster.log.clone(),
        };
        let to_empty: Vec<_> = self.overwrite.iter().filter_map(path_of).collect();
        Match::replacing(&to_empty, settings, backend)
    }

    fn print(&self, summary: &Summary) -> Result<()> {
        summary.warn_of_copies();
        let report = summary.run.clone().unwrap_or_default().join("report.html");
        self.common.print(summary, &format!("{summary}Report: {}", report.display()))
    }

    fn settings(&self) -> Result<MatchSettings> {
        let sprt = self.sprt.sprt()?;
        if self.players.len() < 2 {
            return Err(usage("a match needs two players, as in `tune match params git:main`"));
        }
        if self.players.len() > MAX_PLAYERS {
            return Err(usage(format!("a tournament has at most {MAX_PLAYERS} players")));
        }
        if self.players.len() > 2 && sprt.is_some() {
            return Err(usage("--sprt compares two players; give a tournament its length with --games"));
        }
        let mut conditions = self.game.settings(DEFAULT_NODES)?;
        let players = self.resolved_players(conditions.limit)?;
        // The default limit would be reported, though nobody plays by it.
        if self.game.limits.limit().is_none() && self.players.iter().all(|spec| spec.limit.is_some()) {
            conditions.limit = players[0].limit;
        }
        Ok(MatchSettings {
            players,
            conditions,
            book_order: if self.no_shuffle { BookOrder::AsWritten } else { BookOrder::Shuffled },
            book_tolerance: Some(self.tolerance.tolerance()),
            games: self.games.or(sprt.is_none().then_some(DEFAULT_GAMES)),
            sprt,
            stop_when_clear: false,
            seed: self.common.seed_or_fresh(),
            pgn: self.pgn.as_ref().map(path::absolute).transpose()?,
            options: self.options.applied_to(&MatchOptions::default())?,
        })
    }

    /// A stored match, with whatever was typed in place of its own settings.
    fn amended(&self, stored: &MatchSettings) -> Result<MatchSettings> {
        let conditions = self.game.applied_to(&stored.conditions)?;
        let typed = self.resolved_players(conditions.limit)?;
        Ok(MatchSettings {
            players: if typed.is_empty() { stored.players.clone() } else { typed },
            conditions,
            book_order: if self.no_shuffle { BookOrder::AsWritten } else { stored.book_order },
            games: self.games.or(stored.games),
            sprt: self.sprt.sprt()?.or(stored.sprt),
            seed: self.common.seed.unwrap_or(stored.seed),
            pgn: self.pgn.as_ref().map(path::absolute).transpose()?.or(stored.pgn.clone()),
            options: self.options.applied_to(&stored.options)?,
            ..*stored
        })
    }

    fn resolved_players(&self, limit: Limit) -> Result<Vec<Player>> {
        let resolve = |spec: &PlayerSpec| {
            let mut player = spec.resolve(limit)?;
            if self.skip_bad_options {
                player.drop_bad_options()?;
            }
            Ok(player)
        };
        self.players.iter().map(resolve).collect()
    }
}
