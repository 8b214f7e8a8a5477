//! Text with a position on each line: EPD, CSV and their many dialects. `learn` looks at the first lines to find a
//! file's `layout`, and `row` then reads each line by that layout into a record.

mod columns;
mod fields;
mod layout;
mod learn;
mod row;
mod table;

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

pub use row::{Row, Style};

use super::decoder::{Collector, Decoder, Format};
use super::notation::fen::find_board;
use super::notation::punctuation::{is_comment, plain_line};
use super::record::GameHash;
use super::tally::quoted;
use super::{ReadOptions, Record, Side, Skip};
use crate::io::{Block, Text};
use fields::Fields;
use layout::Layout;

const MAX_MARKER_BYTES: usize = 40;

pub fn decoder<'a>(mut text: Text<'a>, options: &ReadOptions) -> Result<Decoder<'a>> {
    let name = text.name().to_owned();
    let start = text.peek_block()?.expect("the file is not empty");
    if !start.lines().any(|(_, line)| !is_comment(line) && find_board(line).is_some()) {
        let Some((number, line)) = start.lines().find(|(_, line)| !is_comment(line)) else {
            bail!("{name} has no positions, only comments");
        };
        bail!(
            "{name}, line {number}: there is no FEN in {}, and no position or game follows\n  \
             expected EPD, CSV, PGN, bullet text, bulletformat, viriformat, marlinformat, Stockfish plain or binpack, or Lichess evals",
            quoted(line)
        );
    }
    let layout = Arc::new(Layout::learn(start, options).map_err(|cause| anyhow!("{name}: {cause}"))?);
    let format = Format { score_side: layout.score_side, ..Format::new(&layout.name, "line", Side::White) };
    let has_markers = start.lines().any(|(_, line)| is_game_marker(line));
    // Markers name games by line, and the file's start tells them from those of other files.
    let file = if has_markers { GameHash::default().with_text(&start.text) } else { GameHash::default() };
    let mut last_marker = has_markers.then_some(0);
    let next = move || {
        let Some(block) = text.next_block()? else { return Ok(None) };
        let marker_before = last_marker;
        if has_markers {
            let markers = block.lines().filter(|(_, line)| is_game_marker(line));
            last_marker = markers.last().map(|(number, _)| number).or(last_marker);
        }
        Ok(Some((block, marker_before)))
    };
    Ok(Decoder::new(format, next, move |(block, marker), collector: &mut Collector| {
        decode(&block, &layout, file, marker, collector);
        Ok(())
    }))
}

fn decode(
    block: &Block,
    layout: &Layout,
    file: GameHash,
    mut marker: Option<u64>,
    collector: &mut Collector,
) {
    for (number, line) in block.lines().filter(|(_, line)| !is_comment(line)) {
        if is_game_marker(line) {
            marker = marker.and(Some(number));
            collector.add(number, Err(Skip::filtered("markers between games")));
        } else if number >= layout.first_line {
            let record = Fields::of(&plain_line(line), layout)
                .and_then(|f| f.record(number, layout, collector.options));
            if record.is_ok() || layout.header != Some(line.trim().to_lowercase()) {
                let game = marker.map(|marker| file.with(marker).value());
                collector.add(number, record.map(|record| Record { game: record.game.or(game), ..record }));
            }
        }
    }
}

/// "New Game:", "Game 12" and the like.
fn is_game_marker(line: &str) -> bool {
    let letters = || line.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
    line.len() <= MAX_MARKER_BYTES
        && ["newgame", "game", "ucinewgame"].iter().any(|marker| letters().eq(marker.bytes()))
}
