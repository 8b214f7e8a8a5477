//! `report.html`: one page with no script and no outside file. Every string given to it stays text.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{BarChart, LineChart};
use super::table::is_number;

const STYLE: &str = include_str!("../../assets/report.css");

pub struct Report {
    title: String,
    body: String,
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
        self.push(html! { pre { (text) } })
    }

    /// Labels and their values, one to a line.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, String)>) -> &mut Self {
        self.push(html! { table { @for (label, value) in facts { tr { th { (label) } td { (value) } } } } })
    }

    /// Cells that hold a number are aligned to the right.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> &mut Self {
        self.push(html! {
            table {
                thead { tr { @for name in header { th { (name) } } } }
                @for row in rows {
                    tr { @for cell in row { td class=[is_number(&cell).then_some("number")] { (cell) } } }
                }
            }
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
        let head = html! {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (self.title) }
            style { (PreEscaped(STYLE)) }
        };
        let body = html! { h1 { (self.title) } (PreEscaped(&self.body)) };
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
