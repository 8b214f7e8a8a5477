//! Charts for reports, as inline SVG.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::prelude::*;

/// Two fit side by side, and one is still legible on a phone.
const LARGE: (u32, u32) = (540, 280);
const SMALL: (u32, u32) = (360, 190);
const COLORS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(60, 60, 60),
];
const BAND_COLOR: RGBColor = RGBColor(208, 214, 220);
const FONT: (&str, u32) = ("sans-serif", 14);
const TICKS: usize = 6;
/// Longer lines are thinned, to keep the page small.
const MAX_POINTS: usize = 400;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Points = Vec<(f64, f64)>;

/// Lines over an optional band. Points that are not finite are left out, and an empty name has no legend.
pub struct LineChart {
    title: String,
    x_label: String,
    y_label: String,
    size: (u32, u32),
    lines: Vec<(String, Points)>,
    /// Its name and outline.
    band: (String, Points),
}

impl LineChart {
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let (title, x_label, y_label) = (title.to_owned(), x_label.to_owned(), y_label.to_owned());
        Self { title, x_label, y_label, size: LARGE, lines: Vec::new(), band: Default::default() }
    }

    /// Three to a row.
    pub fn small(self) -> Self {
        Self { size: SMALL, ..self }
    }

    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.lines.push((name.to_owned(), drawable(points)));
        self
    }

    /// Points are `(x, low, high)`.
    pub fn band(self, name: &str, points: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        let (low, high): (Points, Points) =
            points.into_iter().map(|(x, low, high)| ((x, low), (x, high))).unzip();
        let outline = drawable(low).into_iter().chain(drawable(high).into_iter().rev()).collect();
        Self { band: (name.to_owned(), outline), ..self }
    }

    pub(super) fn to_html(&self) -> Markup {
        let names = self.lines.iter().map(|(name, _)| name).zip(COLORS.into_iter().cycle());
        let legend = names.chain([(&self.band.0, BAND_COLOR)]).filter(|(name, _)| !name.is_empty());
        let caption = html! {
            (self.title)
            @for (name, RGBColor(r, g, b)) in legend {
                span.legend { span style=(format!("color:rgb({r},{g},{b})")) { "■" } " " (name) }
            }
        };
        figure(caption, self.size, |canvas| self.draw(canvas))
    }

    fn draw(&self, canvas: &Canvas) -> Result<()> {
        let points = || self.lines.iter().chain([&self.band]).flat_map(|(_, points)| points);
        let (xs, ys) = (span(points().map(|point| point.0), 0.0), span(points().map(|point| point.1), 0.05));
        let mut chart = frame(canvas, &self.x_label, &self.y_label).build_cartesian_2d(xs, ys)?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(TICKS)
            .y_labels(TICKS)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .label_style(FONT)
            .draw()?;
        chart.draw_series([Polygon::new(self.band.1.clone(), BAND_COLOR)])?;
        for ((_, points), color) in self.lines.iter().zip(COLORS.iter().cycle()) {
            chart.draw_series(LineSeries::new(points.iter().copied(), color.stroke_width(2)))?;
        }
        Ok(())
    }
}

pub struct BarChart {
    title: String,
    y_label: String,
    bars: Vec<(String, f64)>,
}

impl BarChart {
    pub fn new(title: &str, y_label: &str, bars: impl IntoIterator<Item = (String, f64)>) -> Self {
        let bars = bars.into_iter().filter(|(_, height)| height.is_finite()).collect();
        Self { title: title.to_owned(), y_label: y_label.to_owned(), bars }
    }

    pub(super) fn to_html(&self) -> Markup {
        figure(html! { (self.title) }, LARGE, |canvas| self.draw(canvas))
    }

    fn draw(&self, canvas: &Canvas) -> Result<()> {
        const GAP: u32 = 3;
        let ys = span(self.bars.iter().map(|bar| bar.1).chain([0.0]), 0.05);
        let xs = (0..self.bars.len().saturating_sub(1).max(1)).into_segmented();
        let name = |x: &SegmentValue<usize>| match x {
            SegmentValue::CenterOf(index) => {
                self.bars.get(*index).map(|bar| bar.0.clone()).unwrap_or_default()
            }
            _ => String::new(),
        };
        let mut chart = frame(canvas, "", &self.y_label).build_cartesian_2d(xs, ys)?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(2 * TICKS)
            .y_labels(TICKS)
            .x_label_formatter(&name)
            .y_label_formatter(&tick)
            .y_desc(&self.y_label)
            .label_style(FONT)
            .draw()?;
        let bars = Histogram::vertical(&chart).style(COLORS[0].filled()).margin(GAP);
        chart.draw_series(bars.data(self.bars.iter().map(|bar| bar.1).enumerate()))?;
        Ok(())
    }
}

/// Leaves room for each axis, and for its label if it has one.
fn frame<'a, 'b>(
    canvas: &'a Canvas<'b>,
    x_label: &str,
    y_label: &str,
) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    const TEXT_LINE: u32 = 22;
    const NUMBER_WIDTH: u32 = 56;
    let room = |label: &str| if label.is_empty() { 0 } else { TEXT_LINE };
    let mut builder = ChartBuilder::on(canvas);
    builder.margin_top(TEXT_LINE / 2).margin_right(TEXT_LINE);
    builder.x_label_area_size(TEXT_LINE + room(x_label)).y_label_area_size(NUMBER_WIDTH + room(y_label));
    builder
}

fn figure(caption: Markup, size: (u32, u32), draw: impl FnOnce(&Canvas) -> Result<()>) -> Markup {
    let mut svg = String::new();
    let drawn = draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area());
    // A chart that fails must not cost the run its report.
    let picture =
        drawn.map_or_else(|error| html! { "cannot draw this chart: " (error) }, |()| PreEscaped(svg));
    html! { figure.large[size == LARGE] { figcaption { (caption) } (picture) } }
}

fn drawable(points: impl IntoIterator<Item = (f64, f64)>) -> Points {
    let finite: Points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
    let stride = finite.len().div_ceil(MAX_POINTS);
    let kept =
        finite.iter().enumerate().filter(|(index, _)| index % stride == 0 || index + 1 == finite.len());
    kept.map(|(_, point)| *point).collect()
}

/// A range that holds the values with a share of padding, and is never empty.
fn span(values: impl Iterator<Item = f64>, padding: f64) -> Range<f64> {
    const FLAT: f64 = 1e-9;
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    if low > high {
        return 0.0..1.0;
    }
    let size = high.abs().max(1.0);
    let margin = if high - low < FLAT * size { size / 2.0 } else { (high - low) * padding };
    low - margin..high + margin
}

fn tick(value: &f64) -> String {
    ((value * 1e7).round() / 1e7 + 0.0).to_string()
}
