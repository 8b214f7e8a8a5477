//! The flags that only `tune match` has: its schedule, the part of the book that it plays, and its other outputs.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{self, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::value_enum::value_enum;
use crate::games::BookSelection;
use crate::matches::{MatchOptions, NextOpening, Schedule, StopOn};

value_enum!(NextOpening { Round "round", Pair "pair", Game "game" });
value_enum!(StopOn { Forfeits "forfeits", Crash "crash", Nothing "nothing" });

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Tournament {
    Gauntlet,
    #[value(alias = "roundrobin")]
    RoundRobin,
}

#[derive(Args)]
#[command(next_help_heading = "Schedule")]
pub struct MatchFlags {
    /// Who meets whom [default: gauntlet]
    #[arg(long, value_name = "KIND")]
    tournament: Option<Tournament>,

    /// In a gauntlet, the first N players meet all the others, and each other [default: 1]
    #[arg(long, value_name = "N")]
    seeds: Option<NonZeroUsize>,

    /// Take the next opening for each round of all pairings, each pair of games or each game [default: round]
    #[arg(long, value_name = "EACH")]
    next_opening: Option<NextOpening>,

    /// The earlier player of a pairing starts with Black
    #[arg(long)]
    reverse: bool,

    /// Both games of a pair have the same colours
    #[arg(long)]
    no_swap: bool,

    /// Start at this opening of the book, after any shuffle [default: 1]
    #[arg(long, value_name = "N", requires = "book")]
    book_start: Option<NonZeroUsize>,

    /// Use only this many openings from there on
    #[arg(long, value_name = "N", requires = "book")]
    book_size: Option<NonZeroUsize>,

    /// Cut the lines of a PGN book to this many plies
    #[arg(long, value_name = "N", requires = "book")]
    book_plies: Option<usize>,

    /// Play the whole book as Chess960, even the positions that standard chess allows
    #[arg(long, requires = "book")]
    chess960: bool,

    /// Start every game from the usual starting position
    #[arg(long, conflicts_with = "book")]
    start_position: bool,

    /// Keep openings that occur twice, and start the book again even if that repeats games
    #[arg(long)]
    allow_duplicates: bool,

    /// End early after many forfeits, at the first crash or hang, or never [default: forfeits]
    #[arg(long, value_name = "FAULT", help_heading = "Games")]
    stop_on: Option<StopOn>,

    /// Add each game's last position to this file
    #[arg(long, value_name = "FILE", help_heading = "Games")]
    epd: Option<PathBuf>,

    /// Show the result so far on stderr, after each N games
    #[arg(long, value_name = "N", help_heading = "Games")]
    print_every: Option<NonZeroU64>,
}

impl MatchFlags {
    /// `base`, changed by the flags that were typed.
    pub fn applied_to(&self, base: &MatchOptions) -> Result<MatchOptions> {
        let MatchOptions { schedule, book, .. } = base;
        let seeds = match (self.tournament, self.seeds.map(NonZeroUsize::get)) {
            (Some(Tournament::RoundRobin), _) => None,
            (Some(Tournament::Gauntlet), seeds) => seeds.or(schedule.seeds).or(Some(1)),
            (None, seeds) => seeds.or(schedule.seeds),
        };
        Ok(MatchOptions {
            schedule: Schedule {
                seeds,
                next_opening: self.next_opening.unwrap_or(schedule.next_opening),
                reversed: self.reverse || schedule.reversed,
                keeps_colours: self.no_swap || schedule.keeps_colours,
            },
            book: BookSelection {
                skipped: self.book_start.map_or(book.skipped, |first| first.get() - 1),
                size: self.book_size.map(NonZeroUsize::get).or(book.size),
                plies: self.book_plies.or(book.plies),
                allows_duplicates: self.allow_duplicates || book.allows_duplicates,
                chess960: self.chess960 || book.chess960,
                start_position: self.start_position || book.start_position,
            },
            stop_on: self.stop_on.unwrap_or(base.stop_on),
            epd: self.epd.as_ref().map(path::absolute).transpose()?.or(base.epd.clone()),
            print_every: self.print_every.map(NonZeroU64::get).or(base.print_every),
            keeps_each_game: base.keeps_each_game,
        })
    }
}
