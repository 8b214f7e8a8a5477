//! What reading found in each file, and whether its labels can be trusted.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use temper_engine::internal::board::Color;

use super::decoder::{Content, Counts, Format};
use super::sides::Finding;
use super::tally::{BY_RATING, BY_TERMINATION, NO_LABEL};
use super::{ReadOptions, Side, Tolerance};
use crate::io::progress::count;

/// A broken game is told apart for certain, and hand-made collections are small, so a few never stop a file.
const BROKEN_GAMES_ALWAYS_SKIPPED: u64 = 10;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub files: Vec<FileSummary>,
    /// Members of archives that hold no positions or games.
    pub passed_over: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileSummary {
    pub name: String,
    pub format: Format,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip)]
    pub(super) given_sides: [Option<Side>; 2],
}

/// The two kinds of value whose side can be wrong.
#[derive(Clone, Copy)]
enum Kind {
    Label,
    Score,
}

impl Summary {
    pub fn read(&self) -> u64 {
        self.files.iter().map(|file| file.counts.positions.read).sum()
    }

    pub fn kept(&self) -> u64 {
        self.files.iter().map(|file| file.counts.positions.kept).sum()
    }

    pub fn skipped(&self) -> u64 {
        self.read() - self.kept()
    }

    pub fn games_kept(&self) -> u64 {
        self.files.iter().map(|file| file.counts.games.kept).sum()
    }

    pub fn games_skipped(&self) -> u64 {
        self.files.iter().map(|file| file.counts.games.skipped()).sum()
    }

    /// Bad records that were skipped, and doubts about sides.
    pub fn warnings(&self) -> Vec<String> {
        let passed_over = |name| format!("passed over {name}, which holds no positions or games");
        let mut warnings: Vec<String> = self.passed_over.iter().map(passed_over).collect();
        for file in &self.files {
            for tally in [&file.counts.games, &file.counts.positions] {
                let faults = tally.faults(&file.name, file.format.unit);
                warnings.extend(faults.into_iter().map(|fault| format!("skipped {fault}")));
            }
            if file.lacks_games() {
                warnings.push(format!("{} has no finished game of chess", file.name));
            }
            if file.counts.results_corrected > 0 {
                let (name, games) = (&file.name, file.counts.results_corrected);
                warnings.push(format!("{name}: a mate or stalemate on the board overrules the stated result in {games} of the games"));
            }
            let unread = &file.counts.unread_scores;
            for fault in unread.faults(&file.name, file.format.unit) {
                warnings
                    .push(format!("{fault}; moves left without a score in this way: {}", count(unread.read)));
            }
            warnings.extend([Kind::Label, Kind::Score].into_iter().filter_map(|kind| file.doubt(kind)));
        }
        warnings
    }

    /// One file without a game is no reason to stop, if others have something.
    pub(super) fn ensure_some_input(&self) -> Result<()> {
        ensure!(
            !self.files.is_empty(),
            "the archive holds no positions or games\n  {}",
            self.warnings().join("\n  ")
        );
        let Some(file) = self.files.first().filter(|_| self.files.iter().all(FileSummary::lacks_games))
        else {
            return Ok(());
        };
        let mut lines = vec![format!("games: {}", file.counts.games.describe(file.format.unit))];
        lines.extend(file.counts.games.faults(&file.name, file.format.unit));
        bail!("{} has no finished game of chess\n  {}", file.name, lines.join("\n  "))
    }

    /// Fails if a file's labels look flipped or from the other side, unless the user has named the side.
    pub fn ensure_labels_usable(&self) -> Result<()> {
        ensure_usable(self.files.iter(), Kind::Label)
    }

    /// The same for scores, whose sign may also fit no side. Call it when scores enter the target.
    pub fn ensure_scores_usable(&self) -> Result<()> {
        ensure_usable(self.files.iter(), Kind::Score)
    }

    /// For a copy: scores that fit no side are as plain to see there, but it would vouch for a wrong side.
    pub fn ensure_scores_copyable(&self) -> Result<()> {
        let is_misread = |file: &&FileSummary| matches!(file.counts.sides.scores(), Finding::Misread(_));
        ensure_usable(self.files.iter().filter(is_misread), Kind::Score)
    }
}

fn ensure_usable<'a>(files: impl Iterator<Item = &'a FileSummary>, kind: Kind) -> Result<()> {
    let mut unsettled = files.filter(|file| file.given_sides[kind as usize].is_none());
    unsettled.find_map(|file| file.doubt(kind)).map_or(Ok(()), |doubt| bail!(doubt))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let files: Vec<String> = self.files.iter().map(FileSummary::describe).collect();
        f.write_str(&files.join("\n"))
    }
}

impl FileSummary {
    pub(super) fn new(name: &str, format: Format, options: &ReadOptions) -> FileSummary {
        FileSummary {
            name: name.to_owned(),
            format,
            counts: Counts::default(),
            given_sides: [options.label_side, options.score_side],
        }
    }

    fn describe(&self) -> String {
        let unit = self.format.unit;
        let games = match self.counts.games.read {
            0 => String::new(),
            _ => format!("\n  games: {}", self.counts.games.describe(unit)),
        };
        format!(
            "{}: {}{games}\n  positions: {}",
            self.name,
            self.format.name,
            self.counts.positions.describe(unit)
        )
    }

    /// Fails if the file has no labels, or more bad records than `tolerance` allows.
    pub(super) fn ensure_acceptable(&self, tolerance: Tolerance) -> Result<()> {
        let FileSummary { name, counts: Counts { positions, games, .. }, .. } = self;
        if positions.kept == 0 && positions.skipped_for(NO_LABEL) * 2 > positions.read {
            bail!(
                "{name} has no labels: its positions come with no result and no score\n  {}\n  \
                 `tune data convert --relabel PLAYER` gives them scores",
                positions.faults(name, self.format.unit).join("\n  ")
            );
        }
        if tolerance == Tolerance::Strict || games.bad() > BROKEN_GAMES_ALWAYS_SKIPPED {
            games.enforce(name, tolerance)?;
        }
        positions.enforce_in(name, self.format.unit, tolerance)
    }

    fn lacks_games(&self) -> bool {
        let unwanted = self.counts.games.skipped_for(BY_RATING.reason)
            + self.counts.games.skipped_for(BY_TERMINATION.reason);
        self.format.content == Content::Pgn && self.counts.games.kept + unwanted == 0
    }

    fn doubt(&self, kind: Kind) -> Option<String> {
        let (finding, noun, convention) = match kind {
            Kind::Label => (self.counts.sides.labels(), "label", self.format.label_side),
            Kind::Score => (self.counts.sides.scores(), "score", self.format.score_side),
        };
        let (name, flag) = (&self.name, format!("--{noun}-side"));
        let assumed = self.given_sides[kind as usize].unwrap_or(convention);
        let as_read = format!("{flag} {} keeps them as read", assumed.flag_value());
        match finding {
            // The results of games name a colour.
            _ if matches!((kind, self.format.content), (Kind::Label, Content::Pgn)) => None,
            Finding::Plausible => None,
            Finding::FitsNoSide => Some(format!(
                "{name}: the sign of the {noun}s fits neither side, since it follows neither the material nor the results\n  \
                 use only the results, or give new scores with `tune data convert --relabel PLAYER`; {as_read}"
            )),
            Finding::Misread(error) => {
                let real = corrected(assumed, error);
                let symptom = match error {
                    Side::Mover => "they contradict the material only when Black is to move",
                    Side::Opponent => "they contradict the material only when White is to move",
                    _ => "they are flipped, and contradict the material",
                };
                Some(format!(
                    "{name}: the {noun}s look like {}: read as {}, {symptom}\n  {flag} {} corrects this; {as_read}",
                    real.description(),
                    assumed.description(),
                    real.flag_value()
                ))
            }
        }
    }
}

/// The real side of values that, read as `assumed`'s, come out as `error`'s and not White's.
fn corrected(assumed: Side, error: Side) -> Side {
    let fits = |side: &Side| {
        [Color::White, Color::Black].into_iter().all(|mover| {
            side.is_white_when(mover) == (assumed.is_white_when(mover) == error.is_white_when(mover))
        })
    };
    Side::ALL.into_iter().find(fits).expect("the four sides cover every case")
}
