//! The flags of every command that plays games.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::formats::Tolerance;
use crate::games::{Draw, GameSettings, Limit, Resign, Rules, Syzygy, parse_seconds};

const MAX_MARGIN_MS: u64 = 3_600_000;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Nodes for each move
    #[arg(long, value_name = "N", group = "limit", value_parser = Limit::parse_nodes)]
    pub nodes: Option<Limit>,

    /// Depth for each move
    #[arg(long, value_name = "N", group = "limit", value_parser = Limit::parse_depth)]
    pub depth: Option<Limit>,

    /// Milliseconds for each move
    #[arg(long, value_name = "MS", group = "time", value_parser = Limit::parse_move_time)]
    pub movetime: Option<Limit>,

    /// A clock, such as 8+0.08, 40/60 or 1:30+1, or stages such as 40/60,30+1; --nodes or --depth may join it
    #[arg(long, value_name = "[MOVES/]SECONDS[+INC]", group = "time", value_parser = Limit::parse_clock)]
    pub tc: Option<Limit>,

    /// With a node or depth limit, an engine that takes longer over a move has hung [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    pub move_timeout: Option<u64>,

    /// How far a timed player may overrun before it loses [default: 100]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(..=MAX_MARGIN_MS))]
    pub time_margin: Option<u64>,
}

#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct GameFlags {
    #[command(flatten)]
    pub limits: LimitFlags,

    /// Openings, as EPD or PGN [default: built-in random lines]
    #[arg(long, value_name = "FILE", help_heading = "Games")]
    pub book: Option<PathBuf>,

    /// A loss once both engines, or with one-sided the loser, have put a side CP behind for MOVES moves [default: 3,600]
    #[arg(long, value_name = "MOVES,CP[,one-sided|any-sign]", help_heading = "Games")]
    pub resign: Option<Resign>,

    /// A draw after move FROM, once both have scored within CP for MOVES moves with no capture or pawn move [default: 40,8,10]
    #[arg(long, value_name = "FROM,MOVES,CP", help_heading = "Games")]
    pub draw: Option<Draw>,

    /// Drop the default --resign and --draw, and play games out
    #[arg(long, help_heading = "Games")]
    pub no_adjudication: bool,

    /// A draw after this many moves by each side, not counting the opening
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Games")]
    pub max_moves: Option<u32>,

    /// For --draw and --max-moves, count moves from the position that the opening starts in
    #[arg(long, help_heading = "Games")]
    pub count_from_start: bool,

    /// End a game once it is in the Syzygy tables of this folder; repeat the flag for more folders
    #[arg(long, value_name = "DIR", help_heading = "Games")]
    pub syzygy: Vec<PathBuf>,

    /// Use those tables only for positions with at most this many pieces
    #[arg(long, value_name = "N", requires = "syzygy", help_heading = "Games")]
    pub syzygy_pieces: Option<u32>,

    /// Count a tablebase win even if the fifty-move rule would draw it
    #[arg(long, requires = "syzygy", help_heading = "Games")]
    pub syzygy_ignore_50: bool,

    /// Pause before each game
    #[arg(long, value_name = "MS", help_heading = "Games")]
    pub wait: Option<u64>,
}

/// For books, suites and PGN files.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct ToleranceFlags {
    /// Skip bad records, even if they are more than 1% of the file
    #[arg(long, conflicts_with = "strict")]
    skip_bad: bool,

    /// Stop if any record is bad
    #[arg(long)]
    strict: bool,
}

impl ToleranceFlags {
    pub fn tolerance(&self) -> Tolerance {
        match (self.skip_bad, self.strict) {
            (true, _) => Tolerance::SkipBad,
            (_, true) => Tolerance::Strict,
            _ => Tolerance::OnePercent,
        }
    }
}

fn parse_timeout(text: &str) -> Result<u64, &'static str> {
    parse_seconds(text).filter(|&millis| millis > 0).ok_or("expected seconds above 0, such as 60 or 0.5")
}

impl LimitFlags {
    pub fn limit(&self) -> Option<Limit> {
        let (counted, timed) = (self.nodes.or(self.depth), self.movetime.or(self.tc));
        counted.zip(timed).map_or(counted.or(timed), |(counted, timed)| counted.and(timed))
    }

    pub fn applied_to(&self, rules: Rules) -> Rules {
        Rules {
            move_timeout_ms: self.move_timeout.unwrap_or(rules.move_timeout_ms),
            time_margin_ms: self.time_margin.unwrap_or(rules.time_margin_ms),
            ..rules
        }
    }
}

impl GameFlags {
    /// Whether any of these flags was typed.
    pub fn given(&self) -> bool {
        *self != Self::default()
    }

    pub fn settings(&self, default_nodes: u64) -> Result<GameSettings> {
        self.applied_to(&GameSettings {
            limit: Limit::Nodes(default_nodes),
            book: None,
            rules: Rules::default(),
        })
    }

    /// `base`, changed by the flags that were typed.
    pub fn applied_to(&self, base: &GameSettings) -> Result<GameSettings> {
        let rules = Rules {
            resign: self.resign.or(base.rules.resign.filter(|_| !self.no_adjudication)),
            draw: self.draw.or(base.rules.draw.filter(|_| !self.no_adjudication)),
            max_moves: self.max_moves.or(base.rules.max_moves),
            counts_from_start: self.count_from_start || base.rules.counts_from_start,
            pause_ms: self.wait.unwrap_or(base.rules.pause_ms),
            syzygy: self.syzygy()?.or(base.rules.syzygy.clone()),
            ..self.limits.applied_to(base.rules.clone())
        };
        let mut book = base.book.clone();
        if let Some(path) = &self.book {
            let why = "a book must be a file, since a resumed run reads it again";
            ensure!(!crate::io::is_stdin(path), "--book -: {why}");
            let found =
                path.metadata().with_context(|| format!("cannot read the book {}", path.display()))?;
            ensure!(found.is_file(), "--book {}: {why}", path.display());
            book = Some(path::absolute(path)?);
        }
        Ok(GameSettings { limit: self.limits.limit().unwrap_or(base.limit), book, rules })
    }

    fn syzygy(&self) -> Result<Option<Syzygy>> {
        if self.syzygy.is_empty() {
            return Ok(None);
        }
        let syzygy = Syzygy {
            folders: self.syzygy.iter().map(path::absolute).collect::<Result<_, _>>()?,
            max_pieces: self.syzygy_pieces,
            ignore_fifty_moves: self.syzygy_ignore_50,
        };
        syzygy.open()?;
        Ok(Some(syzygy))
    }
}
