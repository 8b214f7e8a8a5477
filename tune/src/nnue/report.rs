//! `report.html`

use super::checkpoint::StageResult;
use super::summary::{CHECKS_HEADER, ERRORS_HEADER, Summary};
use crate::gate::LadderResult;
use crate::report::{BarChart, LineChart, Report};

pub fn loss_chart(stages: &[StageResult]) -> LineChart {
    let curve = |loss: fn(&StageResult) -> f64| (1..).map(f64::from).zip(stages.iter().map(loss));
    LineChart::new("Loss by stage", "stage", "loss")
        .line("training", curve(|stage| stage.train_loss))
        .line("held out", curve(|stage| stage.validation_loss))
}

pub fn page(summary: &Summary) -> Report {
    let ratios = (summary.validation.buckets.iter())
        .map(|bucket| (format!("{}+ cp", bucket.from), bucket.errors.ratio()));
    let mut page = Report::new("tune nnue");
    summary.decision.add_to(&mut page);
    page.line_chart(&loss_chart(&summary.stages));
    page.heading("Checks").table(&CHECKS_HEADER, summary.check_rows());
    if let Some(ladder) = &summary.decision.ladder {
        page.table(&LadderResult::HEADER, ladder.rows());
    }
    page.heading("Held-out error").table(&ERRORS_HEADER, summary.error_rows());
    page.bar_chart(&BarChart::new("The candidate's error over the current eval's", "ratio", ratios));
    page.heading("The run").facts(summary.facts());
    page
}
