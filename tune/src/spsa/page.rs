//! A run's `report.html`.

use super::Summary;
use super::optimizer::{Schedule, Verdict};
use super::state::{Snapshot, State};
use super::summary::Outcome;
use crate::report::{LineChart, Report};

pub fn page(summary: &Summary, state: &State) -> Report {
    let mut page = Report::new(&format!("SPSA: {}", summary.engine));
    let unfinished = if summary.finished { "" } else { " (unfinished)" };
    page.facts([
        ("Games", summary.effort() + unfinished),
        ("Schedule", format!("{}, seed {}", summary.schedule, summary.seed)),
        ("Openings", summary.book.as_ref().map_or("built in".to_owned(), |book| book.display().to_string())),
        ("Rules", summary.rules.clone()),
        ("Forfeits", if summary.forfeits == 0 { "none".to_owned() } else { summary.forfeits_text.clone() }),
        ("Written back", if summary.decision.written { "yes" } else { "no" }.to_owned()),
    ]);
    page.preformatted(&summary.decision.to_string());
    page.heading("Parameters").paragraph(&summary.verdicts());
    page.table(&Outcome::COLUMNS, summary.parameters.iter().map(Outcome::cells));
    if !summary.left_out.is_empty() {
        page.paragraph(&format!(
            "Left out, as they seldom or never change a search at this limit: {}.",
            summary.left_out.join(", ")
        ));
    }

    page.heading("Paths").paragraph(match summary.schedule {
        Schedule::Auto => {
            "Each parameter by iteration: the iterate in orange, and its average in blue. If the start were \
             already best, the average would end inside the grey band about 19 times in 20."
        }
        Schedule::Classic => {
            "Each parameter by iteration. One that changed nothing would end inside the grey band about 19 times in 20."
        }
    });
    let last = state.snapshot();
    let history: Vec<_> =
        state.history.iter().filter(|one| one.iteration < last.iteration).chain([&last]).collect();
    let mut outcomes: Vec<_> = summary.parameters.iter().enumerate().collect();
    outcomes.sort_by_key(|(_, outcome)| outcome.verdict == Verdict::Noise);
    for (index, outcome) in outcomes {
        page.line_chart(&path(&history, index, outcome, summary.schedule));
    }
    if !summary.result_text.is_empty() {
        page.heading("Result").preformatted(&summary.result_text);
    }
    page
}

fn path(history: &[&Snapshot], index: usize, outcome: &Outcome, schedule: Schedule) -> LineChart {
    let Outcome { name, start, min, max, value, verdict, .. } = outcome;
    let points = || history.iter().map(|one| (one.iteration as f64, one.values[index].map(f64::from)));
    let band = points().map(|(x, [_, _, noise])| (x, min.max(start - noise), max.min(start + noise)));
    let chart =
        LineChart::new(&format!("{name}: {start} → {value}, {verdict}"), "", "").small().band("", band);
    let chart = chart.line("", points().map(|(x, [_, found, _])| (x, found)));
    match schedule {
        Schedule::Auto => chart.line("", points().map(|(x, [iterate, _, _])| (x, iterate))),
        Schedule::Classic => chart,
    }
}
