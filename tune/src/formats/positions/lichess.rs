//! The Lichess eval database: a JSON object a line, with White's scores and no results.

use std::borrow::Cow;

use serde::Deserialize;

use crate::formats::decoder::{Collector, Content, Decoder, Format};
use crate::formats::notation::fen::parse_fen;
use crate::formats::notation::punctuation::is_comment;
use crate::formats::quiet::IN_CHECK;
use crate::formats::tally::{MATE_SCORE, SCORE_TOO_LARGE};
use crate::formats::{ReadOptions, Record, Side, Skip};
use crate::io::{Block, Text};

const DEFAULT_MAX_SCORE: u32 = 3000;
const BAD_ENTRY: &str = "with bad JSON";

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    fen: Cow<'a, str>,
    #[serde(borrow)]
    evals: Vec<Eval<'a>>,
}

#[derive(Deserialize)]
struct Eval<'a> {
    depth: u32,
    #[serde(default)]
    knodes: u64,
    #[serde(borrow)]
    pvs: Vec<Variation<'a>>,
}

#[derive(Deserialize)]
struct Variation<'a> {
    cp: Option<i32>,
    mate: Option<i32>,
    #[serde(borrow, default)]
    line: Cow<'a, str>,
}

pub fn recognises(start: &str) -> bool {
    let first = start.lines().map(str::trim).find(|line| !is_comment(line));
    first.is_some_and(|line| line.starts_with('{') && line.contains("\"fen\""))
}

pub fn decoder(mut text: Text) -> Decoder {
    let decode = |block: Block, collector: &mut Collector| {
        for (number, line) in block.lines().filter(|(_, line)| !is_comment(line)) {
            collector.add_as_written(number, parse(number, line, collector.options));
        }
        Ok(())
    };
    let format =
        Format { content: Content::Unfiltered, ..Format::new("Lichess eval database", "line", Side::White) };
    Decoder::new(format, move || text.next_block(), decode)
}

fn parse(number: u64, line: &str, options: &ReadOptions) -> Result<Record, Skip> {
    let not_an_entry = |cause: &dyn std::fmt::Display| {
        Skip::bad(BAD_ENTRY, format!("not an entry of the Lichess eval database: {cause}"))
    };
    let entry: Entry = serde_json::from_str(line).map_err(|error| not_an_entry(&error))?;
    let position = parse_fen(&entry.fen)?;
    // Reversed, so that the first of equals wins.
    let deepest = entry.evals.iter().rev().max_by_key(|eval| (eval.depth, eval.knodes));
    let (depth, best) = deepest
        .and_then(|eval| Some((eval.depth, eval.pvs.first()?)))
        .ok_or_else(|| not_an_entry(&"it has no eval"))?;
    match (best.cp, best.mate) {
        (_, Some(_)) => Err(MATE_SCORE),
        (None, None) => Err(not_an_entry(&"its first PV has neither cp nor mate")),
        _ if depth < options.min_depth => Err(Skip::filtered("below the minimum depth")),
        (Some(score), _) if options.max_score.is_none() && score.unsigned_abs() > DEFAULT_MAX_SCORE => {
            Err(SCORE_TOO_LARGE)
        }
        _ if position.in_check() => Err(IN_CHECK),
        (score, _) => {
            let played = best.line.split(' ').next().and_then(|text| position.parse_move(text));
            Ok(Record { score, played, ..Record::new(position, number) })
        }
    }
}
