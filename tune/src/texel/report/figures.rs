//! The report's own drawings, as inline SVG. Every string given to them stays text.

use crate::report::escape;
use crate::texel::data::diagram::Diagram;

const FILES: usize = 8;
/// The side of a square, in pixels.
const HEAT_SQUARE: usize = 33;
const DIAGRAM_SQUARE: usize = 26;
const BLUE: &str = "#2f7ed8";
const RED: &str = "#e0533d";
const INK: &str = "#1f2933";

/// `square` gives each square's fill and its text element's attributes and content.
fn board(class: &str, side: usize, caption: &str, square: impl Fn(usize) -> [String; 3]) -> String {
    let cell = |index: usize| {
        let (x, y) = (index % FILES * side, index / FILES * side);
        let [fill, style, text] = square(index);
        format!(
            r#"<rect x="{x}" y="{y}" width="{side}" height="{side}" {fill}/><text x="{}" y="{}" {style}>{text}</text>"#,
            x + side / 2,
            y + side / 2
        )
    };
    let (cells, size) = ((0..FILES * FILES).map(cell).collect::<String>(), FILES * side);
    format!(
        r#"<figure class="{class}" style="width:{size}px"><svg role="img" width="{size}" height="{size}" viewBox="0 0 {size} {size}" text-anchor="middle" style="outline:1px solid #d9dee3">{cells}</svg><figcaption>{caption}</figcaption></figure>"#
    )
}

pub fn heat_map(title: &str, values: &[f64]) -> String {
    const STRONGEST: f64 = 0.8;
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let reach = values.iter().fold(f64::MIN_POSITIVE, |reach, value| reach.max((value - mean).abs()));
    board("heat-map", HEAT_SQUARE, &escape(title), |square| {
        let value = values[square];
        let (colour, opacity) =
            (if value > mean { BLUE } else { RED }, STRONGEST * (value - mean).abs() / reach);
        [
            format!(r#"fill="{colour}" fill-opacity="{opacity:.2}" stroke="white""#),
            format!(r#"dy=".35em" font-size="11" fill="{INK}""#),
            value.to_string(),
        ]
    })
}

pub fn diagram(diagram: &Diagram, title: &str, place: &str) -> String {
    let side = if diagram.white_to_move { "White" } else { "Black" };
    let caption = format!(
        r#"{}<div style="font-weight:400;font-size:0.75rem;overflow-wrap:anywhere">{side} to move<br>{diagram}<br>{}</div>"#,
        escape(title),
        escape(place)
    );
    board("diagram", DIAGRAM_SQUARE, &caption, |square| {
        let light = (square / FILES + square % FILES).is_multiple_of(2);
        let piece = diagram.piece(square);
        let glyph =
            piece.and_then(|letter| "♚♛♜♝♞♟".chars().nth("kqrbnp".find(letter.to_ascii_lowercase())?));
        let fill = if piece.is_some_and(char::is_uppercase) { "white" } else { "black" };
        [
            format!(r#"fill="{}""#, if light { "#eeddbb" } else { "#b58863" }),
            format!(
                r#"dy=".35em" font-size="25" fill="{fill}" stroke="black" stroke-width="1.2" paint-order="stroke""#
            ),
            // The selector keeps the pawn from being drawn as an emoji.
            glyph.map_or(String::new(), |glyph| format!("{glyph}\u{fe0e}")),
        ]
    })
}

pub struct Interval<'a> {
    pub name: &'a str,
    pub value: f64,
    pub margin: f64,
    pub text: String,
}

/// Bars from zero with whiskers, each between its name and its text. On a narrow screen the bar gets a line of its own.
pub fn intervals(bars: &[Interval]) -> String {
    let low = bars.iter().fold(0.0, |low: f64, bar| low.min(bar.value - bar.margin));
    let high = bars.iter().fold(f64::MIN_POSITIVE, |high, bar| high.max(bar.value + bar.margin));
    let x = |value: f64| 5.0 + 470.0 * ((value - low) / (high - low));
    let row = |bar: &Interval| {
        let colour = if bar.value > 0.0 { BLUE } else { RED };
        let [zero, end, from, to] = [0.0, bar.value, bar.value - bar.margin, bar.value + bar.margin].map(x);
        format!(
            r##"<div><span>{}</span><svg role="img" viewBox="0 0 480 22" preserveAspectRatio="none"><path d="M{zero:.1} 0v22" stroke="#9aa5b1"/><path d="M{zero:.1} 11H{end:.1}" stroke="{colour}" stroke-opacity="0.6" stroke-width="14"/><path class="whisker" d="M{from:.1} 7v8m0 -4H{to:.1}m0 -4v8" stroke="{INK}" fill="none"/></svg><span>{}</span></div>"##,
            escape(bar.name),
            escape(&bar.text)
        )
    };
    format!(r#"<figure class="intervals">{}</figure>"#, bars.iter().map(row).collect::<String>())
}
