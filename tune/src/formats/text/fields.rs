//! Gives a line's fields their meaning, and makes a record of them.

use super::layout::{Arrangement, Layout, Shape};
use super::row::Row;
use super::table;
use crate::formats::notation::{moves, values};
use crate::formats::tally::{MATE_SCORE, NO_LABEL, quoted};
use crate::formats::{Column, ReadOptions, Record, Side, Skip};

const RESULT_KEYS: [&str; 4] = ["pgn", "result", "wdl", "outcome"];
const SCORE_KEYS: [(&str, Side); 4] =
    [("ce", Side::Mover), ("score", Side::White), ("eval", Side::White), ("cp", Side::White)];

pub fn shape(row: &Row) -> Shape {
    (row.cells.len(), !row.cells.is_empty() && marked_label(row).is_some())
}

/// A label that its opcode, key or brackets mark as one, and that mark.
fn marked_label<'a>(row: &Row<'a>) -> Option<(&'a str, &'static str)> {
    // The comment opcodes are free text: test suites keep moves in c9, and only some tools keep results in c1 and c2.
    let is_prose = |text: &str| text.is_empty() || text.starts_with(|c: char| c.is_ascii_alphabetic());
    let named =
        |name, accept: &dyn Fn(&str) -> bool| Some((row.get(name).filter(|text| accept(text))?, name));
    named("c9", &|text| !is_prose(text) || values::result_word(text).is_some())
        .or_else(|| Some((row.bracketed?, "[result]")))
        .or_else(|| RESULT_KEYS.into_iter().find_map(|key| named(key, &|_| true)))
        .or_else(|| named("c2", &|text| values::label(text).is_ok()))
        .or_else(|| named("c1", &|text| ["1-0", "0-1", "1/2-1/2", "*"].contains(&text)))
}

/// A line's values by meaning, still as text.
pub struct Fields<'a> {
    row: Row<'a>,
    result: Option<(&'a str, Column)>,
    /// With the side that its spelling implies.
    pub score: Option<(&'a str, Side)>,
    game: Option<&'a str>,
    played: Option<&'a str>,
    /// What marked the result and the score, for naming the format.
    pub marks: [Option<&'static str>; 2],
}

impl<'a> Fields<'a> {
    pub fn of(line: &'a str, layout: &Layout) -> Result<Fields<'a>, Skip> {
        let wrong_count = |found: usize| {
            let hint = "a value is missing, or holds the separator and needs quotes";
            Skip::bad(
                "with the wrong number of fields",
                format!("the line has {found} fields, unlike the others\n  {hint}"),
            )
        };
        match &layout.arrangement {
            Arrangement::Table { separator, columns } => {
                let cells = table::cells(line, *separator);
                let fen_at =
                    columns.iter().position(|&column| column == Column::Fen).expect("a table has a FEN");
                let row = Row::parse(cells.get(fen_at).unwrap_or(&line), layout.style)?;

                if cells.len() < table::width(columns)
                    || cells.iter().skip(columns.len()).any(|cell| !cell.is_empty())
                {
                    return Err(wrong_count(cells.len()));
                }
                Ok(Fields::marked(row).with_cells(&cells, columns))
            }
            Arrangement::Free(shapes) => {
                let mut row = Row::parse(line, layout.style)?;
                let shape = shape(&row);
                let cells = std::mem::take(&mut row.cells);
                let columns = match (shapes.get(&shape), &cells[..]) {
                    (Some(columns), _) => columns.as_slice(),
                    (None, []) => &[],
                    (None, _) if shape.1 => &[],
                    (None, [only]) if values::result_word(only).is_some() => &[Column::Result],
                    _ => return Err(wrong_count(cells.len() + 1)),
                };
                Ok(Fields::marked(row).with_cells(&cells, columns))
            }
        }
    }

    fn marked(row: Row<'a>) -> Fields<'a> {
        let label = marked_label(&row);
        let score = SCORE_KEYS.into_iter().find_map(|(key, side)| Some((row.get(key)?, side, key)));
        Fields {
            result: label.map(|(text, _)| (text, Column::Result)),
            score: score.map(|(text, side, _)| (text, side)),
            game: row.get("id").filter(|id| values::id_names_a_game(id)).or_else(|| row.get("game")),
            played: row.get("sm"),
            marks: [label.map(|(_, mark)| mark), score.map(|(_, _, key)| key)],
            row,
        }
    }

    fn with_cells(mut self, cells: &[&'a str], columns: &[Column]) -> Fields<'a> {
        for (index, &column) in columns.iter().enumerate() {
            let cell = cells.get(index).copied().unwrap_or("");
            match column {
                _ if column.is_result() => self.result = Some((cell.trim_matches(['[', ']']), column)),
                _ if values::is_missing(cell) => {}
                Column::Score => self.score = self.score.or(Some((cell, Side::White))),
                Column::Game => self.game = Some(cell),
                Column::Move => self.played = Some(cell),
                _ => {}
            }
        }
        self
    }

    pub fn record(&self, line: u64, layout: &Layout, options: &ReadOptions) -> Result<Record, Skip> {
        let position = self.row.position()?;
        let mover = position.side_to_move();
        let mut record = Record::new(position, line);
        if let Some((text, column)) = self.result {
            let result = match column {
                Column::ResultSigned => values::counted_label(text, -1),
                Column::Result012 => values::counted_label(text, 0),
                _ => values::label(text),
            }?;
            record.result = Some(options.label_side.unwrap_or(Side::White).white_result(result, mover));
        }
        if let Some((text, side)) = self.score {
            if !layout.decimal_scores && text.contains(['.', ',']) && values::number(text) != Some(0.0) {
                let fault =
                    format!("the score {} is not in whole centipawns, unlike the others", quoted(text));
                return Err(Skip::bad("with a bad score", fault + "\n  --score-unit allows decimals"));
            }
            let score = values::score(text, layout.unit)?;
            record.score = score.map(|score| options.score_side.unwrap_or(side).white_score(score, mover));
        }
        if record.result.is_none() && record.score.is_none() && !options.allow_unlabelled {
            return Err(self.why_unlabelled());
        }
        record.game = self.game.map(values::game);
        record.played = self.played.and_then(|text| moves::parse_move(&position, text));
        Ok(record)
    }

    fn why_unlabelled(&self) -> Skip {
        match (self.score, self.row.get("c9")) {
            (Some(_), _) => MATE_SCORE,
            (_, Some(text)) => Skip::bad(NO_LABEL, format!("c9 {} is not a result", quoted(text))),
            _ => Skip::bad(
                NO_LABEL,
                "no result or score comes with the position\n  expected c9 \"1-0\"; or [1.0], for example",
            ),
        }
    }
}
