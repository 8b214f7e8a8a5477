//! A run's `report.html`.

use super::Summary;
use super::optimizer::Schedule;
use super::state::{Snapshot, State};
use super::summary::Outcome;
use crate::report::{LineChart, Report};

pub fn page(summary: &Summary, state: &State) -> Report {
    let mut page = Report::new(&format!("SPSA: {}", summary.engine));
    summary.decision.add_to(&mut page);
    let last = state.snapshot();
    let history: Vec<_> =
        state.history.iter().filter(|one| one.iteration < last.iteration).chain([&last]).collect();
    let show = |page: &mut Report, outcomes: &[(usize, &Outcome)]| {
        for &(index, outcome) in outcomes {
            page.line_chart(&path(&history, index, outcome, summary.schedule));
        }
        page.table(&Outcome::COLUMNS, outcomes.iter().map(|(_, outcome)| outcome.cells()));
    };
    let (moved, others) = summary.moved_and_others();
    page.heading("What moved").paragraph(&summary.verdicts());
    if !moved.is_empty() {
        page.paragraph(match summary.schedule {
            Schedule::Auto => {
                "Orange is the value at each iteration, and blue its average. If the start were already best, the \
                 average would end inside the grey band about 19 times in 20."
            }
            Schedule::Classic => "A parameter that changes nothing would end inside the grey band about 19 times in 20.",
        });
        show(&mut page, &moved);
    }
    if !others.is_empty() {
        page.folded(&format!("The {} that kept their start", others.len()), |page| show(page, &others));
    }

    let unfinished = if summary.finished { "" } else { " (unfinished)" };
    page.heading("The run").facts([
        ("Games", summary.effort() + unfinished),
        ("Schedule", format!("{}, seed {}", summary.schedule, summary.seed)),
        ("Openings", summary.book.as_ref().map_or("built in".to_owned(), |book| book.display().to_string())),
        ("Rules", summary.rules.clone()),
        ("Forfeits", if summary.forfeits == 0 { "none".to_owned() } else { summary.forfeits_text.clone() }),
    ]);
    if !summary.left_out.is_empty() {
        let names = summary.left_out.join(", ");
        page.paragraph(&format!("Left out, as they seldom or never change a search at this limit: {names}."));
    }
    if !summary.result_text.is_empty() {
        page.folded("The result, as a file of settings", |page| _ = page.preformatted(&summary.result_text));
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
