//! What editors and spreadsheets add to a line, or do to it.

use std::borrow::Cow;

/// Blank, a comment, or a spreadsheet's empty row.
pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', ',', ';', '|', '"']);
    line.is_empty() || line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("```")
}

/// Undoes what word processors and spreadsheets do to a line.
pub fn plain_line(line: &str) -> Cow<'_, str> {
    // Tabs stay, since they mark empty cells.
    let line = line.trim_matches(' ');
    let line: Cow<str> = if line.is_ascii() { line.into() } else { plain_punctuation(line).into() };
    let line = if has_colons_for_separators(&line) { line.replace(':', ";").into() } else { line };
    let cell =
        line.trim_end_matches([',', ';', '\t']).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match cell {
        Some(cell) if !cell.replace("\"\"", "").contains('"') => cell.replace("\"\"", "\"").into(),
        _ => line,
    }
}

/// A colon may also be part of a result, as in `1:0`, or of a name. So it must stand alone, or come right after a FEN.
fn has_colons_for_separators(line: &str) -> bool {
    let Some((before, after)) = line.split_once(':') else { return false };
    if line.contains([';', '|', '\t', '"']) || before.contains(',') {
        return false;
    }
    let words: Vec<_> = before.split_ascii_whitespace().collect();
    let is_count = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
    let follows_a_fen =
        matches!(words.len(), 4 | 6) && words[0].contains('/') && words[4..].iter().all(is_count);
    follows_a_fen || (before.ends_with(' ') && after.starts_with(' ')) || before.eq_ignore_ascii_case("fen")
}

pub fn plain_punctuation(text: &str) -> String {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    let plain = |c| match c {
        '“' | '”' | '„' => '"',
        '‘' | '’' => '\'',
        '‐'..='―' | '−' => '-',
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ => c,
    };
    text.chars().map(plain).collect::<String>().replace('½', "1/2").replace('…', "...")
}
