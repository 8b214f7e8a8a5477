//! `report.html` of a fit.

use super::figures;
use super::summary::{Estimate, Summary};
use crate::io::progress::count;
use crate::report::{LineChart, Report};
use crate::texel::data::dataset::{Chunk, HELD_OUT};
use crate::texel::data::evals::evals;
use crate::texel::fit::Fit;
use crate::texel::model::Model;
use crate::texel::optimize::compare::Z_95;
use crate::texel::optimize::pass::Problem;

const SQUARES: usize = 64;
/// Six pieces of two colours.
const MAX_BOARDS_IN_A_TERM: usize = 12;
const CHANGES_SHOWN: usize = 20;
const POSITIONS_SHOWN: usize = 10;
const CALIBRATION_BINS: usize = 20;
/// A browser is slow on longer tables; report.json has every weight.
const MAX_LISTED: usize = 5000;

pub fn page(problem: &Problem, fit: &Fit, summary: &Summary, notes: &[String]) -> Report {
    let mut page = Report::new("Texel fit");
    match summary.without_gate() {
        Some(lines) => _ = page.verdict(None, &lines),
        None => summary.course.decision.add_to(&mut page),
    }
    ablation(&mut page, summary);
    changes(&mut page, summary);
    heat_maps(&mut page, problem.model, fit);
    page.heading("The fit").paragraph(&summary.origin());
    for line in summary.race().chain(notes.iter().cloned()) {
        page.paragraph(&line);
    }
    page.facts(summary.facts());
    let evals = evals(problem.data, problem.model, &fit.rounded);
    page.heading("Loss and calibration").line_chart(&loss_by_pass(summary).small());
    page.line_chart(&calibration(problem, &evals, summary.validation_positions > 0).small());
    if !summary.ridge_search.is_empty() {
        let points = summary.ridge_search.iter().map(|tried| (tried.ridge.log10(), tried.loss));
        page.line_chart(
            &LineChart::new("Choice of shrinkage", "log10 of the ridge", "left-out loss")
                .line("", points)
                .small(),
        );
    }
    worst_positions(&mut page, problem, &evals);
    every_weight(&mut page, summary);
    page
}

fn loss_by_pass(summary: &Summary) -> LineChart {
    let steps = || (1..).map(f64::from).zip(&summary.history);
    let chart = LineChart::new("Loss by pass", "pass", "mean squared error")
        .line("training", steps().map(|(pass, step)| (pass, step.train_loss)));
    if summary.validation_positions == 0 {
        return chart;
    }
    chart.line("held out", steps().filter_map(|(pass, step)| Some((pass, step.validation_loss?))))
}

fn calibration(problem: &Problem, evals: &[Vec<f64>], held_out: bool) -> LineChart {
    let mut bins = [(0.0, 0.0, 0.0); CALIBRATION_BINS];
    for (chunk, row, eval) in problem.data.rows_with(evals) {
        if (chunk.fold(row) == HELD_OUT) == held_out {
            let predicted = problem.predict(eval);
            let bin = &mut bins[((predicted * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1)];
            *bin = (bin.0 + 1.0, bin.1 + predicted, bin.2 + chunk.label(row));
        }
    }
    let points = bins
        .iter()
        .filter(|bin| bin.0 > 0.0)
        .map(|(size, predicted, label)| (predicted / size, label / size));
    LineChart::new("Calibration", "predicted score", "mean label")
        .line(if held_out { "held out" } else { "training" }, points)
        .line("ideal", [(0.0, 0.0), (1.0, 1.0)])
}

fn ablation(page: &mut Report, summary: &Summary) {
    if summary.ablation.is_empty() {
        return;
    }
    let bars = summary.ablation.iter().map(|ablation| figures::Interval {
        name: &ablation.term,
        value: ablation.loss_increase,
        margin: Z_95 * ablation.error,
        text: format!("{:+.7} ± {:.7}, {}", ablation.loss_increase, ablation.error, ablation.verdict),
    });
    page.heading("What each term is worth").paragraph(
        "The rise in held-out loss when a term is removed and the others are refitted, ± its standard error. Whiskers are 95% intervals.",
    );
    page.html(&figures::intervals(&bars.collect::<Vec<_>>()));
}

fn heat_maps(page: &mut Report, model: &Model, fit: &Fit) {
    let mut tables = model.tables(&fit.rounded);
    tables.retain(|table| {
        table.size().is_some_and(|len| len % SQUARES == 0 && len / SQUARES <= MAX_BOARDS_IN_A_TERM)
    });
    if !tables.is_empty() {
        page.heading("Piece-square tables")
            .paragraph("The first element is at the top left. Blue is above the table's mean, red below.");
    }
    for table in &tables {
        for (key, values) in table.keyed_lanes() {
            for (board, squares) in values.chunks(SQUARES).enumerate() {
                let from =
                    if values.len() > SQUARES { format!(" from {}", board * SQUARES) } else { String::new() };
                let lane = if table.is_tapered() { format!(", {key}") } else { String::new() };
                page.html(&figures::heat_map(&format!("{}{from}{lane}", table.name), squares));
            }
        }
    }
}

fn changes(page: &mut Report, summary: &Summary) {
    page.heading("Largest changes");
    let bars: Vec<_> = (summary.largest_changes(CHANGES_SHOWN).into_iter())
        .map(|change| figures::Interval {
            name: &change.name,
            value: change.new - change.old,
            margin: Z_95 * change.error.unwrap_or_default(),
            text: format!(
                "{} → {} {}, {} positions",
                change.old,
                change.new,
                change.error_text(),
                count(change.positions)
            ),
        })
        .collect();
    if bars.is_empty() {
        page.paragraph("No weight changed.");
    } else {
        page.paragraph("Each new value ± its standard error. Whiskers are 95% intervals.")
            .html(&figures::intervals(&bars));
    }
}

/// At most one position from a game.
fn worst_positions(page: &mut Report, problem: &Problem, evals: &[Vec<f64>]) {
    let mut worst: Vec<(f64, &Chunk, usize, f64)> = Vec::new();
    for (chunk, row, eval) in problem.data.rows_with(evals) {
        let miss = (problem.predict(eval) - chunk.label(row)).abs();
        if worst.len() < POSITIONS_SHOWN || worst.last().is_some_and(|last| miss > last.0) {
            let same_game = |other: &(f64, &Chunk, usize, f64)| other.1.groups[other.2] == chunk.groups[row];
            worst.retain(|other| !same_game(other) || other.0 >= miss);
            if !worst.iter().any(same_game) {
                worst.insert(worst.partition_point(|other| other.0 >= miss), (miss, chunk, row, eval));
                worst.truncate(POSITIONS_SHOWN);
            }
        }
    }
    page.heading("Worst-predicted positions")
        .paragraph("Each shows a missing term, a tactic or a wrong label. Evals and labels are White's.");
    for (_, chunk, row, eval) in worst {
        let verdict = format!("eval {eval:+.0}, label {:.2}", chunk.label(row));
        match chunk.diagram(row) {
            Some(diagram) => page.html(&figures::diagram(diagram, &verdict, &chunk.place(row))),
            None => page.paragraph(&format!("{}: {verdict}", chunk.place(row))),
        };
    }
}

fn every_weight(page: &mut Report, summary: &Summary) {
    page.heading("Every weight");
    for (names, what) in [
        (&summary.unsupported, "Too few positions show these, so they stay as they were"),
        (&summary.undetermined, "The data determines these only together with others"),
    ] {
        if !names.is_empty() {
            page.paragraph(&format!("{what}: {}.", names[..names.len().min(MAX_LISTED)].join(", ")));
        }
    }
    let rows = summary.estimates.iter().take(MAX_LISTED).map(Estimate::cells);
    page.folded("Values, standard errors and supporting positions", |page| {
        _ = page.table(&Estimate::COLUMNS, rows)
    });
}
