//! `report.html`: one page with no script and no outside file. Every string given to it stays text.

use super::chart::{BarChart, LineChart};
use super::table::is_number;

const STYLE: &str = include_str!("../../assets/report.css");

pub struct Report {
    title: String,
    body: String,
}

impl Report {
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), body: String::new() }
    }

    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.push(&element("h2", text))
    }

    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.push(&element("p", text))
    }

    pub fn preformatted(&mut self, text: &str) -> &mut Self {
        self.push(&element("pre", text))
    }

    /// Labels and their values, one to a line.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, String)>) -> &mut Self {
        let row = |(label, value): (&str, String)| {
            format!("<tr>{}{}</tr>\n", element("th", label), element("td", &value))
        };
        self.push(&format!("<table>\n{}</table>", facts.into_iter().map(row).collect::<String>()))
    }

    /// Cells that hold a number are aligned to the right.
    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> &mut Self {
        let cell = |text: &String| {
            let class = if is_number(text) { " class=\"number\"" } else { "" };
            format!("<td{class}>{}</td>", escape(text))
        };
        let header: String = header.iter().map(|name| element("th", name)).collect();
        let rows: String = rows
            .into_iter()
            .map(|row| format!("<tr>{}</tr>\n", row.iter().map(cell).collect::<String>()))
            .collect();
        self.push(&format!("<table>\n<thead><tr>{header}</tr></thead>\n{rows}</table>"))
    }

    pub fn line_chart(&mut self, chart: &LineChart) -> &mut Self {
        self.push(&chart.to_html())
    }

    pub fn bar_chart(&mut self, chart: &BarChart) -> &mut Self {
        self.push(&chart.to_html())
    }

    /// Markup of the caller's own, who must [`escape`] every string in it.
    pub fn html(&mut self, markup: &str) -> &mut Self {
        self.push(markup)
    }

    pub fn to_html(&self) -> String {
        let Self { title, body } = self;
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n{body}</body>\n</html>\n"
        )
    }

    fn push(&mut self, html: &str) -> &mut Self {
        self.body.push_str(html);
        self.body.push('\n');
        self
    }
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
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
