//! Puts new numbers into source code, and keeps its columns straight.

use std::ops::Range;

use super::initialiser::NumberTable;
use super::literal::Literal;

struct Lines<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
}

impl Lines<'_> {
    /// The index of the line that holds this byte.
    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    fn line(&self, index: usize) -> Option<&str> {
        let start = *self.line_starts.get(index)?;
        Some(&self.text[start..self.line_starts.get(index + 1).copied().unwrap_or(self.text.len())])
    }
}

/// A number with the spaces before it.
struct Field<'a> {
    literal: &'a Literal,
    column: usize,
    spaces: usize,
    /// How many of them must stay.
    gap: usize,
    new: String,
}

impl Field<'_> {
    fn end(&self) -> usize {
        self.column + self.literal.span.len()
    }

    fn width(&self) -> usize {
        self.spaces + self.literal.span.len()
    }

    fn growth(&self) -> isize {
        self.new.len() as isize - self.literal.span.len() as isize
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Alignment {
    None,
    Left,
    Right,
    /// The first column starts at the indent, and the others end under each other.
    RightAfterFirst,
    /// The first column starts at the indent, and the others have a fixed width, so that they shift with it.
    WidthsAfterFirst,
}

/// `text` with each number of its `definitions` replaced by what `value_of` gives for its name, if anything.
pub fn splice<'a>(
    text: &str,
    definitions: impl IntoIterator<Item = &'a [NumberTable]>,
    value_of: impl Fn(&str) -> Option<f64>,
) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let line_starts: Vec<usize> =
        [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
    let code = Lines { text, line_starts };
    for tables in definitions {
        let elements = tables.iter().flat_map(NumberTable::elements);
        let fields: Vec<_> = elements.map(|(name, literal)| field(&code, literal, value_of(&name))).collect();
        let lines: Vec<_> = fields.chunk_by(|a, b| a.literal.line == b.literal.line).collect();
        for (field, spaces) in fields.iter().zip(spacing(&code, &lines)) {
            let span = &field.literal.span;
            edits.push((span.start - field.spaces..span.end, " ".repeat(spaces) + &field.new));
        }
    }
    edits.sort_by_key(|edit| edit.0.start);
    let (mut spliced, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in edits {
        spliced.extend([&text[done..span.start], &new]);
        done = span.end;
    }
    spliced + &text[done..]
}

fn field<'a>(code: &Lines, literal: &'a Literal, value: Option<f64>) -> Field<'a> {
    let text = code.text;
    let before = &text[..literal.span.start];
    let unpadded = before.trim_end_matches(' ');
    let spaces = before.len() - unpadded.len();
    // A number may touch an opening bracket, but one space stays after anything else.
    let may_touch = unpadded.ends_with(['(', '[', '{', '\t']);
    let new = value.filter(|&value| value != literal.value).map(|value| literal.spell(value, text));
    Field {
        literal,
        column: before.len() - code.line_starts[code.line_at(before.len())],
        spaces,
        gap: spaces.min(usize::from(!may_touch)),
        new: new.unwrap_or_else(|| text[literal.span.clone()].to_owned()),
    }
}

/// The spaces before each field. A straight column grows in every line if one of its numbers needs the room.
fn spacing(code: &Lines, lines: &[&[Field]]) -> Vec<usize> {
    let alignment = alignment(code, lines);
    let wanted = |line: &[Field], at: usize| {
        let taken = match alignment {
            Alignment::RightAfterFirst if at == 1 => line[0].growth() + line[1].growth(),
            Alignment::RightAfterFirst | Alignment::WidthsAfterFirst if at > 0 => line[at].growth(),
            Alignment::Right => line[at].growth(),
            Alignment::Left if at > 0 => line[at - 1].growth(),
            _ => 0,
        };
        line[at].spaces as isize - taken
    };
    let mut widening = vec![0; lines.iter().map(|line| line.len()).max().unwrap_or(0)];
    for (line, at) in lines.iter().flat_map(|line| (0..line.len()).map(move |at| (line, at))) {
        widening[at] = widening[at].max(line[at].gap as isize - wanted(line, at));
    }
    let edge = |field: &Field| match alignment {
        Alignment::Left => field.column,
        Alignment::WidthsAfterFirst => field.width(),
        _ => field.end(),
    };
    for (at, widening) in widening.iter_mut().enumerate() {
        let edges: Vec<_> = lines.iter().filter_map(|line| line.get(at)).map(edge).collect();
        *widening *= isize::from(edges.iter().all(|&other| other == edges[0]));
    }
    let of_line = |line: &&[Field]| -> Vec<_> {
        (0..line.len())
            .map(|at| (wanted(line, at) + widening[at]).max(line[at].gap as isize) as usize)
            .collect()
    };
    lines.iter().flat_map(of_line).collect()
}

fn alignment(code: &Lines, lines: &[&[Field]]) -> Alignment {
    let after_tab = |field: &Field| code.text[..field.literal.span.start].ends_with('\t');
    if lines.iter().any(|line| line[1..].iter().any(after_tab)) {
        return Alignment::None;
    }
    if let [line] = lines {
        // The lines around it may be other definitions in the same columns.
        let is_padded = line.iter().any(|field| field.spaces > field.gap);
        return if is_padded || ends_under_a_digit(code, &line[0]) {
            Alignment::Right
        } else {
            Alignment::None
        };
    }
    let stacked: Vec<_> = lines.windows(2).flat_map(|two| two[0].iter().zip(two[1])).collect();
    let right = stacked.iter().filter(|(above, below)| above.end() == below.end()).count();
    let left = stacked.iter().filter(|(above, below)| above.column == below.column).count();
    let is_first_left = lines.iter().all(|line| line[0].column == lines[0][0].column)
        && lines.iter().any(|line| line[0].end() != lines[0][0].end());
    let later = lines.windows(2).flat_map(|two| two[0].iter().zip(two[1]).skip(1));
    let is_padded = later.clone().any(|(above, _)| above.spaces > above.gap);
    let widths = later.filter(|(above, below)| above.width() == below.width()).count();
    let is_most = |count: usize| 3 * count >= 2 * stacked.len();
    match right.max(left) {
        most if is_first_left && is_padded && widths > most && is_most(widths + lines.len()) => {
            Alignment::WidthsAfterFirst
        }
        _ if is_first_left && right >= left && is_most(right + lines.len()) => Alignment::RightAfterFirst,
        most if !is_most(most) => Alignment::None,
        _ if right >= left => Alignment::Right,
        _ => Alignment::Left,
    }
}

/// Whether a number on the line above or below ends in the same column.
fn ends_under_a_digit(code: &Lines, field: &Field) -> bool {
    let own = code.line_at(field.literal.span.start);
    [own.wrapping_sub(1), own + 1].into_iter().filter_map(|index| code.line(index)).any(|line| {
        let is_digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        is_digit(field.end() - 1) && !is_digit(field.end())
    })
}
