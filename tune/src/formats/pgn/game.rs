//! A game's tags and main line, replayed on our board.

use std::io::Read;
use std::ops::ControlFlow;

use pgn_reader::{Outcome, RawComment, RawTag, Reader, SanPlus, Visitor};
use shakmaty::san::San;
use temper_engine::internal::board::{Color, Move, Position};

use super::comment::{Note, Scoring};
use super::split::GameText;
use crate::formats::notation::fen::parse_fen;
use crate::formats::notation::moves::{self, MoveFault};
use crate::formats::notation::punctuation::plain_punctuation;
use crate::formats::notation::{spelling, values};
use crate::formats::{ReadOptions, Skip};

/// The fifty-move rule keeps every real game below this.
const MAX_PLIES: usize = 20_000;
const CHESS_VARIANTS: [&str; 14] = [
    "",
    "standard",
    "normal",
    "chess",
    "classical",
    "fromposition",
    "chess960",
    "960",
    "fischerandom",
    "fischerrandom",
    "freestyle",
    "frc",
    "dfrc",
    "wildfr",
];

#[derive(Clone, Debug, Default)]
pub struct Headers {
    tags: Vec<(String, String)>,
    /// White's share of the point. `None` if the game is unfinished.
    pub result: Option<f32>,
}

impl Headers {
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }
}

#[derive(Clone, Debug)]
pub struct Game {
    pub headers: Headers,
    pub start: Position,
    /// The main line, up to any null move: what follows one was never played.
    pub plies: Vec<Ply>,
    pub end: Position,
    /// Comments that look like a score and gave none, quoted.
    pub unread_scores: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ply {
    pub before: Position,
    pub played: Move,
    /// White's centipawns for `before`.
    pub score: Option<i32>,
    pub book: bool,
}

impl GameText {
    /// The tags and the result, without replaying the moves.
    pub fn headers(&self) -> Result<Headers, Skip> {
        Ok(self.read()?.headers)
    }

    pub fn parse(&self) -> Result<Game, Skip> {
        self.parse_with(&ReadOptions::default())
    }

    pub(super) fn parse_with(&self, options: &ReadOptions) -> Result<Game, Skip> {
        let Notation { headers, moves, is_caseless, .. } = self.read()?;
        let start = match headers.tag("FEN").filter(|fen| !fen.is_empty()) {
            Some(fen) => parse_fen(fen).map_err(|skip| self.broken(skip.reason, skip))?,
            None => Position::startpos(),
        };
        let resolve = if is_caseless { moves::resolve_caseless } else { moves::resolve };
        let (mut position, mut analysis, mut plies) = (start, None, Vec::with_capacity(moves.len()));
        let scoring = Scoring::new(moves.iter().map(|(_, note)| note), options);
        let mut unread_scores = Vec::new();
        for (san, note) in moves.into_iter().take_while(|(san, _)| *san != San::Null) {
            let played = resolve(&position, san).map_err(|fault| self.bad_move(&position, san, fault))?;
            let scores = scoring.read(&note, position.side_to_move());
            plies.push(Ply { before: position, played, score: scores.before.or(analysis), book: note.book });
            unread_scores.extend(scores.unread);
            (position, analysis) = (position.play(played), scores.after);
        }
        Ok(Game { headers, start, plies, end: position, unread_scores })
    }

    fn broken(&self, reason: &'static str, cause: impl std::fmt::Display) -> Skip {
        Skip::bad(reason, format!("game {}: {cause}", self.number))
    }

    fn bad_move(&self, position: &Position, san: San, fault: MoveFault) -> Skip {
        let dots = if position.side_to_move() == Color::White { "." } else { "..." };
        let fault = if fault == MoveFault::Illegal { "illegal" } else { "ambiguous" };
        self.broken(
            "with an illegal move",
            format!("{fault} move {}{dots} {san}", position.fullmove_number()),
        )
    }

    fn read(&self) -> Result<Notation, Skip> {
        const UNREADABLE: &str = "unreadable";
        let movetext = spelling::standardise(&self.movetext);
        // Variants have notation of their own, so the tags are read even if the moves cannot be.
        let moves = movetext.as_ref().map_or("", |movetext| &movetext.text);
        let mut reader = Reader::new(self.tags.as_bytes().chain(moves.as_bytes()));
        let mut notation = Notation::default();
        reader.read_game(&mut notation).map_err(|error| self.broken(UNREADABLE, error))?;
        let variant =
            notation.headers.tag("Variant").unwrap_or("").replace(|c: char| !c.is_alphanumeric(), "");
        if !CHESS_VARIANTS.iter().any(|name| name.eq_ignore_ascii_case(&variant)) {
            return Err(Skip::filtered("of another variant"));
        }
        notation.is_caseless = movetext.as_ref().map_err(|cause| self.broken(UNREADABLE, cause))?.is_caseless;
        if let Some(cause) = notation.fault.take() {
            return Err(self.broken(UNREADABLE, cause));
        }
        let tagged =
            notation.headers.tag("Result").and_then(|text| values::result_word(&plain_punctuation(text)));
        notation.headers.result = match (tagged, notation.ending.flatten()) {
            (Some(tagged), Some(ending)) if tagged != ending => {
                return Err(
                    self.broken("with two results", "the Result tag and the result after the moves differ")
                );
            }
            (tagged, ending) => tagged.or(ending),
        };
        Ok(notation)
    }
}

/// What pgn-reader finds in one game.
#[derive(Default)]
struct Notation {
    headers: Headers,
    moves: Vec<(San, Note)>,
    /// The result after the moves, which may be `*`.
    ending: Option<Option<f32>>,
    is_caseless: bool,
    /// The start of a comment that pgn-reader delivers in parts.
    comment: Vec<u8>,
    fault: Option<String>,
}

impl Visitor for Notation {
    type Tags = ();
    type Movetext = ();
    type Output = ();

    fn begin_tags(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn tag(&mut self, (): &mut (), name: &[u8], value: RawTag<'_>) -> ControlFlow<()> {
        self.headers.tags.push((String::from_utf8_lossy(name).into(), value.decode_utf8_lossy().into()));
        ControlFlow::Continue(())
    }

    fn begin_movetext(&mut self, (): ()) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn san(&mut self, (): &mut (), san: SanPlus) -> ControlFlow<()> {
        self.fault = Some(if self.ending.is_some() {
            format!("the move {san} comes after the result")
        } else if self.moves.len() == MAX_PLIES {
            format!("it is longer than the limit of {MAX_PLIES} plies")
        } else {
            self.moves.push((san.san, Note::default()));
            return ControlFlow::Continue(());
        });
        ControlFlow::Break(())
    }

    fn partial_comment(&mut self, (): &mut (), comment: RawComment<'_>) -> ControlFlow<()> {
        self.comment.extend(comment.as_bytes());
        ControlFlow::Continue(())
    }

    fn comment(&mut self, (): &mut (), comment: RawComment<'_>) -> ControlFlow<()> {
        self.comment.extend(comment.as_bytes());
        if let Some((_, note)) = self.moves.last_mut() {
            note.add(&String::from_utf8_lossy(&self.comment));
        }
        self.comment.clear();
        ControlFlow::Continue(())
    }

    fn outcome(&mut self, (): &mut (), outcome: Outcome) -> ControlFlow<()> {
        self.ending = Some(values::result_word(outcome.as_str()));
        ControlFlow::Continue(())
    }

    fn end_game(&mut self, (): ()) {}
}
