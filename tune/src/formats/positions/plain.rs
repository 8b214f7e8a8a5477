//! Stockfish's `.plain`: lines of `key value`, with `e` ending a record. All from the side to move.

use anyhow::{Result, ensure};

use crate::formats::decoder::{Collector, Decoder, Format};
use crate::formats::notation::fen::parse_fen;
use crate::formats::notation::punctuation::is_comment;
use crate::formats::tally::quoted;
use crate::formats::{Record, Skip};
use crate::io::{Block, MAX_LINE_BYTES, Text};

const BAD_RECORD: &str = "with a bad field";

fn key_and_value(line: &str) -> (String, &str) {
    let line = line.trim();
    let (key, value) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    (key.to_ascii_lowercase(), value.trim())
}

fn ends_record(line: &str) -> bool {
    line.trim().eq_ignore_ascii_case("e")
}

pub fn recognises(start: &str) -> bool {
    let keys = start.lines().map(|line| key_and_value(line).0);
    let mut after_fen = keys.filter(|key| !key.is_empty()).skip_while(|key| key != "fen").skip(1);
    after_fen.next().is_some_and(|key| matches!(key.as_str(), "move" | "score" | "ply" | "result"))
}

pub fn decoder(mut text: Text) -> Decoder {
    let mut carried: Option<Block> = None;
    let next = move || whole_records(&mut text, &mut carried);
    Decoder::new(Format::stockfish("Stockfish plain", "line"), next, decode)
}

fn whole_records(text: &mut Text, carried: &mut Option<Block>) -> Result<Option<Block>> {
    let Some(mut block) = text.next_block()? else { return Ok(carried.take()) };
    if let Some(start) = carried.take() {
        block = Block { text: start.text + &block.text, ..start };
    }
    let lines = block.text.split_inclusive('\n').rev();
    let unfinished: usize = lines.take_while(|line| !ends_record(line)).map(str::len).sum();
    ensure!(
        unfinished <= MAX_LINE_BYTES,
        "{}, line {}: no line \"e\" ends the record",
        text.name(),
        block.first_line
    );
    let rest = block.text.split_off(block.text.len() - unfinished);
    *carried = Some(Block { text: rest, first_line: block.first_line + block.lines().count() as u64 });
    Ok(Some(block))
}

fn decode(block: Block, collector: &mut Collector) -> Result<()> {
    let unfinished = || Err(Skip::bad("unfinished", "the record has no line \"e\" at its end"));
    let mut open: Option<(u64, Result<Record, Skip>)> = None;
    for (number, line) in block.lines().filter(|(_, line)| !is_comment(line)) {
        let (key, value) = key_and_value(line);
        open = match (key.as_str(), open) {
            ("fen", previous) => {
                if let Some((first_line, _)) = previous {
                    collector.add(first_line, unfinished());
                }
                Some((number, parse_fen(value).map(|position| Record::new(position, number))))
            }
            ("e", Some((first_line, record))) => {
                collector.add_as_written(first_line, record);
                None
            }
            ("e", None) => {
                collector.add(number, Err(Skip::bad(BAD_RECORD, "the record has no fen")));
                None
            }
            (_, open) => {
                open.map(|(first, record)| (first, record.and_then(|record| set(record, &key, value))))
            }
        };
    }
    if let Some((first_line, _)) = open {
        collector.add(first_line, unfinished());
    }
    Ok(())
}

fn set(mut record: Record, key: &str, value: &str) -> Result<Record, Skip> {
    let bad = |expected| Skip::bad(BAD_RECORD, format!("the {key} {} is not {expected}", quoted(value)));
    match key {
        "move" => record.played = record.position.parse_move(value),
        "score" => {
            let score: i16 = value.parse().map_err(|_| bad("a 16-bit whole number"))?;
            record.score = Some(score.into());
        }
        "result" => {
            let result = value.parse().ok().filter(|result: &i8| (-1..=1).contains(result));
            record.result = Some(f32::from(result.ok_or_else(|| bad("1, 0 or -1"))? + 1) / 2.0);
        }
        _ => {}
    }
    Ok(record)
}
