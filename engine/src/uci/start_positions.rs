//! The positions of an opening book in EPD or PGN, for `genfens` to start from.

use std::fs;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use pgn_reader::{RawTag, Reader, SanPlus, Visitor};
use shakmaty::CastlingMode;

use crate::board::Position;

pub(super) fn read_book(path: &Path) -> Result<Vec<Position>, String> {
    let bytes = fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let is_pgn =
        text.lines().map(str::trim_start).any(|line| line.starts_with('[') || line.starts_with("1."));
    let positions = if is_pgn { read_pgn(text) } else { read_epd(text) };
    positions.map_err(|cause| format!("{}, {cause}", path.display()))
}

/// Each line starts with a FEN's four fields.
fn read_epd(text: &str) -> Result<Vec<Position>, String> {
    let parse = |(number, line): (usize, &str)| {
        let fields: Vec<&str> =
            line.split([' ', '\t', ';']).filter(|field| !field.is_empty()).take(4).collect();
        Position::from_fen(&fields.join(" "))
            .map_err(|cause| format!("line {number}: {cause}; expected a book in EPD or PGN"))
    };
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}

/// The last position of each game's main line.
fn read_pgn(text: &str) -> Result<Vec<Position>, String> {
    let (mut reader, mut positions) = (Reader::new(text.as_bytes()), Vec::new());
    while let Some(game) = reader.read_game(&mut Replay).transpose() {
        let end = game.map_err(|cause| cause.to_string()).flatten();
        positions.extend(end.map_err(|cause| format!("game {}: {cause}", positions.len() + 1))?);
    }
    Ok(positions)
}

/// Its position is `None` until a FEN or a move is read, so that a stray comment counts as no game.
struct Replay;

impl Visitor for Replay {
    type Tags = Option<Position>;
    type Movetext = Option<Position>;
    type Output = Result<Option<Position>, String>;

    fn begin_tags(&mut self) -> ControlFlow<Self::Output, Self::Tags> {
        Continue(None)
    }

    fn tag(&mut self, start: &mut Self::Tags, name: &[u8], value: RawTag) -> ControlFlow<Self::Output> {
        if name.eq_ignore_ascii_case(b"FEN") {
            match Position::from_fen(&value.decode_utf8_lossy()) {
                Ok(position) => *start = Some(position),
                Err(cause) => return Break(Err(format!("bad FEN: {cause}"))),
            }
        }
        Continue(())
    }

    fn begin_movetext(&mut self, start: Self::Tags) -> ControlFlow<Self::Output, Self::Movetext> {
        Continue(start)
    }

    fn san(&mut self, position: &mut Self::Movetext, san: SanPlus) -> ControlFlow<Self::Output> {
        let position = position.get_or_insert_with(Position::startpos);
        let theirs = position.to_shakmaty().and_then(|board| san.san.to_move(&board).ok());
        match theirs.and_then(|mv| position.parse_move(&mv.to_uci(CastlingMode::Chess960).to_string())) {
            Some(mv) => *position = position.play(mv),
            None => return Break(Err(format!("{san} is not a legal move in {}", position.fen()))),
        }
        Continue(())
    }

    fn end_game(&mut self, end: Self::Movetext) -> Self::Output {
        Ok(end)
    }
}
