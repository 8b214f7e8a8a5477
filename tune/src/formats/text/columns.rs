//! What a column holds, from its name or from its values.

use crate::formats::Column;
use crate::formats::notation::values;

/// A few stray values must not change what a column is taken for.
const STRAY_SHARE: f64 = 0.02;
/// Scores are seldom exactly 0.5 or 1, so a column with this many holds results, whatever else is in it.
const RESULT_SHARE: f64 = 0.3;
/// So many scores cannot take three values between them; they are results in some other code.
const VALUES_TO_SUSPECT_A_CODE: usize = 20;
const CODES: &str = "if 2 is a win, 1 a draw and 0 a loss, call it result-012";
const RESULT_NAMES: [&str; 8] = ["result", "results", "outcome", "wdl", "label", "winner", "pgn", "c9"];
const SCORE_NAMES: [&str; 7] = ["score", "eval", "evaluation", "cp", "ce", "centipawns", "centipawn"];

impl Column {
    /// `Score (cp)`, `gameResult` and `best_move` are all understood.
    pub fn named(heading: &str) -> Column {
        let heading = heading.to_ascii_lowercase();
        let words: Vec<&str> =
            heading.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
        match words.concat().as_str() {
            "position" | "board" | "epd" | "fenstring" => Column::Fen,
            "game" | "gameid" | "gameno" | "gamenumber" | "gameindex" => Column::Game,
            "move" | "bestmove" | "bm" | "uci" => Column::Move,
            _ if has(&["fen"]) => Column::Fen,
            joined if has(&RESULT_NAMES) || joined.ends_with("result") => Column::Result,
            joined if has(&SCORE_NAMES) || joined.ends_with("score") || joined.ends_with("eval") => {
                Column::Score
            }
            _ => Column::Ignore,
        }
    }
}

/// What a sample of one column's values could be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// `1-0` and the like.
    ResultWords,
    /// Numbers from 0 to 1.
    Shares,
    /// -1, 0 and 1.
    Signs,
    /// Results or scores.
    Zeros,
    /// 0, 1 and 2, which rise with the scores beside them.
    HalfPoints,
    /// Three other numbers; or those three with nothing to show which is the draw.
    Code,
    Scores,
    Moves,
    /// Text, or a row number.
    Other,
}

impl Content {
    pub fn of(column: &[&str]) -> Content {
        let present: Vec<&str> = column.iter().copied().filter(|value| !values::is_missing(value)).collect();
        let share = |test: &dyn Fn(&str) -> bool| {
            present.iter().filter(|value| test(value)).count() as f64 / present.len().max(1) as f64
        };
        let is_word =
            |value: &str| values::result_word(value).is_some() || value == "*" || value.ends_with('%');
        if share(&is_word) >= RESULT_SHARE {
            Content::ResultWords
        } else if share(&values::is_coordinate_move) > 0.5 {
            Content::Moves
        } else if share(&|value| values::number(value).is_some() || values::is_mate(value)) >= 0.5 {
            Content::of_numbers(&present.iter().filter_map(|value| values::number(value)).collect::<Vec<_>>())
        } else {
            Content::Other
        }
    }

    /// Whether a column of `codes` holds 0, 1 and 2, and the scores of each are mostly above those of the one before.
    pub fn counts_half_points(codes: &[&str], scores: &[&str]) -> bool {
        let median = |code: f64| {
            let rows = codes.iter().zip(scores).filter(|(text, _)| values::number(text) == Some(code));
            let mut scores: Vec<f64> = rows.filter_map(|(_, score)| values::number(score)).collect();
            scores.sort_by(f64::total_cmp);
            scores.get(scores.len() / 2).copied()
        };
        let [Some(losses), Some(draws), Some(wins)] = [0.0, 1.0, 2.0].map(median) else { return false };
        codes.len() >= VALUES_TO_SUSPECT_A_CODE && losses < draws.min(0.0) && draws.max(0.0) < wins
    }

    fn of_numbers(numbers: &[f64]) -> Content {
        let share = |test: &dyn Fn(f64) -> bool| {
            numbers.iter().filter(|&&number| test(number)).count() as f64 / numbers.len().max(1) as f64
        };
        let nearly_all = |test: &dyn Fn(f64) -> bool| share(test) >= 1.0 - STRAY_SHARE;
        let mut distinct = numbers.to_vec();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let counts_rows = numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        if distinct == [0.0] {
            Content::Zeros
        } else if nearly_all(&|number| (0.0..=1.0).contains(&number)) {
            Content::Shares
        } else if nearly_all(&|number| [-1.0, 0.0, 1.0].contains(&number)) {
            Content::Signs
        } else if counts_rows {
            Content::Other
        } else if nearly_all(&|number| [0.0, 1.0, 2.0].contains(&number)) {
            Content::Code
        } else if share(&|number| number == 0.5 || number == 1.0) >= RESULT_SHARE {
            Content::Shares
        } else if (2..=3).contains(&distinct.len()) && numbers.len() >= VALUES_TO_SUSPECT_A_CODE {
            Content::Code
        } else {
            Content::Scores
        }
    }
}

/// Roles for columns that have no names, or why there is no telling.
pub fn infer(
    contents: &[Content],
    has_named_label: bool,
    is_bullet_text: bool,
) -> Result<Vec<Column>, String> {
    let with = |wanted: &[Content]| -> Vec<usize> {
        (0..contents.len()).filter(|&index| wanted.contains(&contents[index])).collect()
    };
    let numeric = with(&[
        Content::Shares,
        Content::Signs,
        Content::Zeros,
        Content::HalfPoints,
        Content::Code,
        Content::Scores,
    ]);
    let by_likelihood = [
        with(&[Content::ResultWords]),
        with(&[Content::Shares, Content::Signs, Content::HalfPoints]),
        with(&[Content::Zeros]),
    ];

    let result = match by_likelihood.iter().find(|candidates| !candidates.is_empty()).map(Vec::as_slice) {
        _ if has_named_label => None,
        _ if is_bullet_text && matches!(contents[1], Content::Shares | Content::Zeros) => Some(1),
        Some([only]) if contents[*only] != Content::Zeros || with(&[Content::Code]).is_empty() => Some(*only),

        Some([_, _, ..]) => return Err("more than one field could be the result".to_owned()),
        _ if !with(&[Content::Code]).is_empty() => {
            return Err(format!(
                "a field takes so few values that it could be a result in an unknown code; {CODES}"
            ));
        }
        _ => None,
    };
    let scores: Vec<usize> = numeric.into_iter().filter(|&index| Some(index) != result).collect();
    if scores.len() > 1 {
        return Err("more than one field could be the score".to_owned());
    }
    let role = |index: usize| match contents[index] {
        Content::Signs if Some(index) == result => Column::ResultSigned,
        Content::HalfPoints if Some(index) == result => Column::Result012,
        _ if Some(index) == result => Column::Result,
        _ if scores == [index] => Column::Score,
        Content::Moves => Column::Move,
        _ => Column::Ignore,
    };
    Ok((0..contents.len()).map(role).collect())
}

/// Gives a column that is only called the result the code that its values are in.
pub fn settle_result(columns: &mut [Column], contents: &[Content]) -> Result<(), String> {
    for (column, content) in columns.iter_mut().zip(contents).filter(|(column, _)| **column == Column::Result)
    {
        match content {
            Content::Signs => *column = Column::ResultSigned,
            Content::HalfPoints => *column = Column::Result012,
            Content::Code => return Err(format!("the results are in an unknown code; {CODES}")),
            _ => {}
        }
    }
    Ok(())
}

/// Corrects a header by the values under it: names are used loosely.
pub fn refine(columns: &mut [Column], contents: &[Content]) -> Result<(), String> {
    let names_a_result = columns.contains(&Column::Result);
    for (column, content) in columns.iter_mut().zip(contents) {
        *column = match (*column, content) {
            (Column::Score | Column::Ignore, Content::ResultWords) if !names_a_result => Column::Result,
            (Column::Score, Content::Shares) if !names_a_result => {
                return Err(
                    "the score column holds only numbers from 0 to 1, which could be results".to_owned()
                );
            }
            (column, _) => column,
        };
    }
    let count = |test: fn(Column) -> bool| columns.iter().filter(|&&column| test(column)).count();
    match (count(|c| c == Column::Fen), count(Column::is_result), count(|c| c == Column::Score)) {
        (2.., _, _) => Err("more than one column could be the position".to_owned()),
        (_, 2.., _) => Err("more than one column could be the result".to_owned()),
        (_, _, 2..) => Err("more than one column could be the score".to_owned()),
        _ => Ok(()),
    }
}
