//! `report.html`: one page with no script and no outside file. Every string given to it stays text.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{BarChart, LineChart};
use super::table::is_number;

const STYLE: &str = include_str!("../../assets/report.css");
const RELOAD_SECONDS: u32 = 3;

pub struct Report {
    title: String,
    body: String,
}

/// Heads the page of a run that has not finished.
pub struct Banner {
    pub headline: String,
    pub share_done: Option<f64>,
    pub details: String,
    /// Its text and its address.
    pub link: Option<(String, String)>,
    pub reloads: bool,
}

impl Report {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), body: String::new() }
    }

    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.push(html! { h2 { (text) } })
    }

    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.push(html! { p { (text) } })
    }

    pub fn preformatted(&mut self, text: &str) -> &mut Self {
        self.push(html! { @if !text.is_empty() { pre { (text) } } })
    }

    /// A box whose first line stands out. Its colour follows the `verdict`, and a command stands between backticks.
    pub fn verdict(&mut self, verdict: Option<&str>, lines: &[String]) -> &mut Self {
        let Some((first, rest)) = lines.split_first() else { return self };
        self.push(html! {
            div.verdict.(verdict.unwrap_or_default()) {
                strong { (first) }
                @for line in rest { div { @for (index, part) in line.split('`').enumerate() {
                    @if index % 2 == 1 { code { (part) } } @else { (part) }
                } } }
            }
        })
    }

    /// What `fill` adds is hidden until the reader opens it.
    pub fn folded(&mut self, title: &str, fill: impl FnOnce(&mut Self)) -> &mut Self {
        let mut inner = Self::new("");
        fill(&mut inner);
        self.push(html! { details { summary { (title) } (PreEscaped(inner.body)) } })
    }

    /// Labels and their values, one to a line.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, String)>) -> &mut Self {
        self.push(html! { table { @for (label, value) in facts { tr { th { (label) } td { (value) } } } } })
    }

    /// Cells that hold a number are aligned to the right.
    pub fn table(
        &mut self,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> &mut Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let has_numbers =
            |column: usize| rows.iter().any(|row| row.get(column).is_some_and(|cell| is_number(cell)));
        self.push(html! {
            div.wide { table {
                thead { tr { @for (column, name) in header.iter().enumerate() {
                    th class=[has_numbers(column).then_some("number")] { (name.as_ref()) }
                } } }
                @for row in &rows {
                    tr { @for cell in row { td class=[is_number(cell).then_some("number")] { (cell) } } }
                }
            } }
        })
    }

    pub fn line_chart(&mut self, chart: &LineChart) -> &mut Self {
        self.push(chart.to_html())
    }

    pub fn bar_chart(&mut self, chart: &BarChart) -> &mut Self {
        self.push(chart.to_html())
    }

    /// Markup of the caller's own, who must [`escape`] every string in it.
    pub fn html(&mut self, markup: &str) -> &mut Self {
        self.push(PreEscaped(markup.to_owned()))
    }

    pub fn to_html(&self) -> String {
        self.whole(html! {}, false)
    }

    pub fn to_html_under(&self, banner: &Banner) -> String {
        let top = html! {
            div #status .running[banner.reloads] {
                strong { (banner.headline) }
                @if let Some(share) = banner.share_done { progress value=(format!("{share:.3}")) {} }
                @if let Some((text, address)) = &banner.link { div { a href=(address) { (text) } } }
                div { (banner.details) }
            }
        };
        self.whole(top, banner.reloads)
    }

    fn whole(&self, top: Markup, reloads: bool) -> String {
        let head = html! {
            meta charset="utf-8";
            @if reloads { meta http-equiv="refresh" content=(RELOAD_SECONDS); }
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (self.title) }
            style { (PreEscaped(STYLE)) }
        };
        let body = html! { h1 { (self.title) } (top) (PreEscaped(&self.body)) };
        html! { (DOCTYPE) html lang="en" { head { (head) } body { (body) } } }.0
    }

    fn push(&mut self, markup: Markup) -> &mut Self {
        self.body.extend([&markup.0, "\n"]);
        self
    }
}

pub fn escape(text: &str) -> String {
    html! { (text) }.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_odd_data_still_draws() {
        let name = "<script>";
        let mut page = Report::new(name);
        page.heading(name).paragraph(name).preformatted(name).facts([(name, name.to_owned())]);
        page.table(&[name], [vec![name.to_owned()]]);
        page.line_chart(&LineChart::new(name, name, name).line(name, [(1.0, 1.0), (2.0, f64::NAN)]));
        page.line_chart(&LineChart::new(name, name, name).band(name, []));
        page.bar_chart(&BarChart::new(name, name, [(name.to_owned(), 0.0)]));
        page.bar_chart(&BarChart::new(name, name, []));
        let html = page.to_html();
        assert!(!html.contains(name) && !html.contains("NaN"));
        assert_eq!(html.matches("</svg>").count(), 4);
    }
}
