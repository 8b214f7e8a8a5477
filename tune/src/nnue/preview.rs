//! The page of a training that has no result yet.

use serde_json::{Value, json};

use super::checkpoint::Cursor;
use super::report::loss_chart;
use crate::report::Report;

const LATEST_STAGES: usize = 10;

pub fn preview(cursor: &Cursor) -> (Value, Report) {
    let mut page = Report::new("tune nnue");
    if cursor.stage_positions > 0 {
        let loss = cursor.stage_loss / cursor.stage_positions as f64;
        page.paragraph(&format!("The training loss of the stage under way is {loss:.6} so far."));
    }
    let rows = cursor.history.iter().rev().map(|stage| {
        vec![stage.stage.clone(), format!("{:.6}", stage.train_loss), format!("{:.6}", stage.validation_loss)]
    });
    page.line_chart(&loss_chart(&cursor.history))
        .table(&["Stage", "Training", "Held out"], rows.take(LATEST_STAGES));
    (json!({ "stages": cursor.history }), page)
}
