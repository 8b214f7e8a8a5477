//! Learns from the start of a file what its fields mean, so that every line is read the same way.

use std::collections::BTreeMap;

use super::columns::{self, Content};
use super::fields::{Fields, shape};
use super::layout::{Arrangement, Layout, Shape};
use super::row::{Row, Style};
use super::table;
use crate::formats::notation::fen::find_board;
use crate::formats::notation::punctuation::{is_comment, plain_line};
use crate::formats::notation::values;
use crate::formats::{Column, ReadOptions, ScoreUnit, Side};
use crate::io::Block;

const SAMPLE_LINES: usize = 1000;
/// Lines before the first position, up to this many, are a title and a header.
const MAX_TITLE_LINES: usize = 50;
/// A rarer number of fields is damage, and not a second spelling.
const MIN_SHAPE_SHARE: f64 = 0.1;
/// Typical scores with decimals are pawns below the first of these and centipawns above the second.
const UNIT_DOUBT: std::ops::Range<f64> = 8.0..20.0;
const NAME_THE_COLUMNS: &str = "name the fields in order with --columns, such as --columns fen,score,result";

impl Layout {
    /// The error is a cause and a remedy.
    pub fn learn(block: &Block, options: &ReadOptions) -> Result<Layout, String> {
        let is_record =
            |line: &str| !is_comment(line) && (find_board(line).is_some() || looks_labelled(line));
        let first_line = block.lines().find(|(_, line)| is_record(line)).map_or(0, |(number, _)| number);
        let title: Vec<_> = block.lines().take_while(|&(number, _)| number < first_line).collect();
        let first_line = if title.iter().filter(|(_, line)| !is_comment(line)).count() > MAX_TITLE_LINES {
            0
        } else {
            first_line
        };
        let lines = block
            .lines()
            .map(|(_, line)| line)
            .filter(|line| !is_comment(line) && find_board(line).is_some());
        let lines: Vec<_> = lines.take(SAMPLE_LINES).map(plain_line).collect();
        let sample: Vec<&str> = lines.iter().map(|line| line.as_ref()).collect();

        let header =
            title.iter().rev().find_map(|(_, line)| Some((*line, header_columns(&plain_line(line))?)));
        let (style, arrangement) = match &header {
            _ if !options.columns.is_empty() => given(&sample, options.columns.clone(), false),
            Some((_, columns)) => given(&sample, columns.clone(), true),
            None => inferred(&sample),
        }
        .map_err(|cause| format!("{cause}\n  {NAME_THE_COLUMNS}"))?;
        let mut layout = Layout {
            first_line,
            header: header.map(|(line, _)| line.trim().to_lowercase()),
            style,
            arrangement,
            unit: ScoreUnit::Cp,
            decimal_scores: true,
            name: String::new(),
            score_side: Side::White,
        };
        let fields: Vec<Fields> = sample.iter().filter_map(|line| Fields::of(line, &layout).ok()).collect();
        let scores: Vec<&str> = fields.iter().filter_map(|fields| Some(fields.score?.0)).collect();
        (layout.unit, layout.decimal_scores) = match options.score_unit {
            Some(unit) => (unit, true),
            None => score_unit(&scores)?,
        };
        layout.score_side = fields.iter().find_map(|fields| Some(fields.score?.1)).unwrap_or(Side::White);
        layout.name = layout.describe(&fields, !scores.is_empty());
        Ok(layout)
    }

    fn describe(&self, sample: &[Fields], has_scores: bool) -> String {
        let list =
            |columns: &[Column]| columns.iter().map(|column| column.name()).collect::<Vec<_>>().join(", ");
        let mut parts = Vec::new();
        match &self.arrangement {
            Arrangement::Table { separator, columns } => {
                parts.push(format!(
                    "{} with columns {}",
                    if *separator == '\t' { "TSV" } else { "CSV" },
                    list(columns)
                ));
            }
            Arrangement::Free(shapes) => {
                let mut marks: Vec<&str> = sample.iter().flat_map(|fields| fields.marks).flatten().collect();
                marks.sort_unstable();
                marks.dedup();
                let fields =
                    shapes.values().filter(|columns| !columns.is_empty()).map(|columns| list(columns));
                let fields: Vec<String> = marks.into_iter().map(str::to_owned).chain(fields).collect();
                parts.push(if fields.is_empty() {
                    "FENs".to_owned()
                } else {
                    format!("FENs with {}", fields.join(", "))
                });
            }
        }
        if has_scores {
            parts.push(format!("scores in {}", self.unit));
        }
        parts.join("; ")
    }
}

/// A line with a label and no FEN is a bad record, even at the top of the file.
fn looks_labelled(line: &str) -> bool {
    let last = line.rsplit([' ', ',', ';', '|', '\t']).find(|word| !word.is_empty()).unwrap_or("");
    let bare = last.trim_matches(['[', ']', '"']);
    ["1-0", "0-1", "1/2-1/2", "1.0", "0.5", "0.0"].contains(&bare)
}

fn header_columns(line: &str) -> Option<Vec<Column>> {
    let columns: Vec<Column> = table::headings(line).into_iter().map(Column::named).collect();
    let has_label = columns.iter().any(|&column| column == Column::Result || column == Column::Score);
    (columns.contains(&Column::Fen) && has_label).then_some(columns)
}

fn contents(rows: &[&[&str]], width: usize) -> Vec<Content> {
    let column = |index| rows.iter().filter_map(|cells| cells.get(index).copied()).collect::<Vec<&str>>();
    let found: Vec<_> = (0..width).map(|index| Content::of(&column(index))).collect();
    let follows_scores = |codes: usize| {
        let mut scores = (0..width).filter(|&index| found[index] == Content::Scores);
        scores.any(|scores| Content::counts_half_points(&column(codes), &column(scores)))
    };
    let settled = |index: usize| match found[index] {
        Content::Code if follows_scores(index) => Content::HalfPoints,
        content => content,
    };
    (0..width).map(settled).collect()
}

fn parse_all<'a>(sample: &[&'a str], style: Style) -> Vec<Row<'a>> {
    sample.iter().filter_map(|line| Row::parse(line, style).ok()).collect()
}

/// Columns from a header, which the values may correct, or from the user.
fn given(sample: &[&str], mut columns: Vec<Column>, is_header: bool) -> Result<(Style, Arrangement), String> {
    let fen_at = columns.iter().position(|&column| column == Column::Fen).ok_or("no field is named fen")?;
    let is_most = |rows: &[Vec<&str>]| rows.len() * 2 > sample.len();
    let settled = |mut columns: Vec<Column>, rows: &[Vec<&str>]| -> Result<Vec<Column>, String> {
        let contents = contents(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), columns.len());
        columns::settle_result(&mut columns, &contents)?;
        if is_header {
            columns::refine(&mut columns, &contents)?;
        }
        Ok(columns)
    };
    let style = style_of(sample);
    let commas_split = !style.comma_is_decimal || columns.len() > 2;
    let split = |separator| {
        let mut rows: Vec<Vec<&str>> = sample.iter().map(|line| table::cells(line, separator)).collect();
        rows.retain(|cells| {
            cells.len() >= table::width(&columns) && Row::parse(cells[fen_at], style).is_ok()
        });
        is_most(&rows).then_some((separator, rows))
    };
    // Decimal commas can also give enough cells, but then the FEN's holds other values.
    let with_clean_fens = |(_, rows): &(char, Vec<Vec<&str>>)| {
        rows.iter()
            .filter(|cells| Row::parse(cells[fen_at], style).is_ok_and(|row| row.cells.is_empty()))
            .count()
    };
    let separators = table::SEPARATORS.into_iter().filter(|&separator| separator != ',' || commas_split);
    if let Some((separator, rows)) = separators.rev().filter_map(split).max_by_key(with_clean_fens) {
        return Ok((Style::default(), Arrangement::Table { separator, columns: settled(columns, &rows)? }));
    }
    // The fields are separated by spaces, or the FEN is spread over several cells.
    columns.remove(fen_at);
    let fitting = |style| -> Vec<Vec<&str>> {
        parse_all(sample, style)
            .into_iter()
            .map(|row| row.cells)
            .filter(|cells| cells.len() == columns.len())
            .collect()
    };
    let styles = [Style { short_fens: true, ..style }, style].map(|style| (style, fitting(style)));
    match styles.into_iter().max_by_key(|(_, rows)| rows.len()).filter(|(_, rows)| is_most(rows)) {
        Some((style, rows)) => {
            Ok((style, Arrangement::Free([((columns.len(), false), settled(columns, &rows)?)].into())))
        }
        None if is_header => inferred(sample),
        None => Err("the lines do not have the fields that --columns names".to_owned()),
    }
}

/// `FEN,0,5` and `FEN,1,0` are a draw and a win, saved with decimal commas.
fn style_of(sample: &[&str]) -> Style {
    let rows = parse_all(sample, Style::default());
    let is_split_label =
        |row: &Row| matches!(row.cells[..], ["0" | "1"] | ["0" | "1", "0" | "00"] | ["0", "5" | "50"]);
    let comma_is_decimal = rows.iter().all(|row| row.separator == Some(',') && is_split_label(row))
        && rows.iter().any(|row| matches!(row.cells[..], [_, "5" | "50"]));
    Style { comma_is_decimal, short_fens: false }
}

fn inferred(sample: &[&str]) -> Result<(Style, Arrangement), String> {
    let style = style_of(sample);
    let rows = parse_all(sample, style);
    let mut by_shape: BTreeMap<Shape, Vec<&Row>> = BTreeMap::new();
    for row in &rows {
        by_shape.entry(shape(row)).or_default().push(row);
    }
    let mut shapes = BTreeMap::new();
    for (shape @ (width, is_labelled), alike) in by_shape {
        if alike.len() as f64 >= MIN_SHAPE_SHARE * rows.len() as f64 {
            let cells: Vec<&[&str]> = alike.iter().map(|row| &row.cells[..]).collect();
            let is_bullet_text = width == 2
                && alike.iter().all(|row| row.separator == Some('|') && row.cells[0].parse::<i32>().is_ok());
            shapes.insert(shape, columns::infer(&contents(&cells, width), is_labelled, is_bullet_text)?);
        }
    }
    Ok((style, Arrangement::Free(shapes)))
}

/// The unit, and whether decimals are usual.
fn score_unit(scores: &[&str]) -> Result<(ScoreUnit, bool), String> {
    let size = |score: &&str| values::number(score).map(f64::abs).filter(|&size| size > 0.0);
    let mut sizes: Vec<f64> = scores.iter().filter_map(size).collect();
    let with_decimals =
        scores.iter().filter(|score| size(score).is_some() && score.contains(['.', ','])).count();
    if sizes.is_empty() || with_decimals * 2 < sizes.len() {
        return Ok((ScoreUnit::Cp, false));
    }
    sizes.sort_by(f64::total_cmp);
    match sizes[sizes.len() / 2] {
        median if UNIT_DOUBT.contains(&median) => Err(format!(
            "the scores, typically {median}, could be pawns or centipawns\n  give --score-unit pawns or --score-unit cp"
        )),
        median => Ok((if median < UNIT_DOUBT.start { ScoreUnit::Pawns } else { ScoreUnit::Cp }, true)),
    }
}
