//! Games from PGN. `split` cuts the stream into games in order, `game` parses and replays each on any thread, `comment`
//! finds its scores, and `select` picks the positions that become records.

mod comment;
mod game;
mod select;
mod split;

use anyhow::Result;

pub use super::notation::moves::parse_move;
pub use game::{Game, Headers, Ply};
pub use split::{GameText, each_game, games, looks_like_pgn};

use super::Side;
use super::decoder::{Collector, Content, Decoder, Format};
use crate::io::Text;

pub(super) fn decoder(text: Text) -> Decoder {
    // Scores are taken to be the mover's, where the comment does not say.
    let format = Format { content: Content::Pgn, ..Format::new("PGN", "line", Side::Mover) };
    let mut splitter = split::Splitter::new(text);
    let decode = |games: Vec<GameText>, collector: &mut Collector| -> Result<()> {
        games.iter().for_each(|game| select::collect(game, collector));
        Ok(())
    };
    Decoder::new(format, move || splitter.next_games(), decode)
}
