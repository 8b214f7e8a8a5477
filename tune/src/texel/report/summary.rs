//! A fit's result as JSON and as text.

use std::path::PathBuf;

use serde::Serialize;

use crate::gate::Decision;
use crate::io::progress::count;
use crate::matches::Duel;
use crate::report::table;
use crate::texel::data::first_few;
use crate::texel::diagnostics::ablate::Ablation;
use crate::texel::fit::Fit;
use crate::texel::model::Model;
use crate::texel::optimize::compare::Gain;
use crate::texel::optimize::objective::Step;
use crate::texel::optimize::shrinkage::RidgeResult;
use crate::texel::options::Optimizer;
use crate::texel::plan::ScaleSource;
use crate::texel::probe::Probing;
use crate::texel::recipe::{self, Recipe};

const CHANGES_SHOWN: usize = 8;

/// What happened in a run besides the fit.
#[derive(Clone, Default, Serialize)]
pub struct Course {
    /// In the user's files.
    pub positions: usize,
    pub widened_positions: usize,
    /// In words.
    pub teacher: Option<String>,
    pub race: Vec<Duel>,
    pub probing: Option<Probing>,
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(skip)]
    pub load_seconds: f64,
    /// Why the engine will not play with the fit, if so.
    #[serde(skip)]
    pub out_of_play: Option<String>,
    /// Where the weights of a trace went.
    #[serde(skip)]
    pub weights_file: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Summary {
    pub recipe: String,
    #[serde(flatten)]
    pub course: Course,
    /// Those of the recipe's fit, held out or not.
    pub fitted_positions: usize,
    pub validation_positions: usize,
    /// Games, or blocks of lines where no game is named.
    pub games: usize,
    pub games_marked: bool,
    pub weights: usize,
    pub scale: f64,
    pub scale_source: ScaleSource,
    pub optimizer: Optimizer,
    pub ridge: Option<f64>,
    pub passes: usize,
    pub curvature_positions: usize,
    pub converged: bool,
    pub train_loss: Losses,
    pub validation_loss: Losses,
    pub validation_gain: Option<Gain>,
    pub seconds: Seconds,
    pub run: PathBuf,
    pub unsupported: Vec<String>,
    pub undetermined: Vec<String>,
    pub at_bound: Vec<String>,
    pub ablation: Vec<Ablation>,
    pub ridge_search: Vec<RidgeResult>,
    pub history: Vec<Step>,
    pub estimates: Vec<Estimate>,
}

#[derive(Serialize)]
pub struct Losses {
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub rounded: Option<f64>,
}

#[derive(Serialize)]
pub struct Seconds {
    pub load: f64,
    pub fit: f64,
}

#[derive(Serialize)]
pub struct Estimate {
    pub name: String,
    pub old: f64,
    pub new: f64,
    pub unrounded: f64,
    pub error: Option<f64>,
    pub positions: u64,
}

impl Losses {
    fn new([before, after, rounded]: [Option<f64>; 3]) -> Self {
        Self { before, after, rounded }
    }

    /// From the old weights to those that would be written.
    fn describe(&self) -> Option<String> {
        Some(format!("{:.7} -> {:.7}", self.before?, self.rounded?))
    }
}

impl Estimate {
    pub const COLUMNS: [&str; 5] = ["weight", "old", "new", "error", "positions"];

    pub fn cells(&self) -> Vec<String> {
        vec![
            self.name.clone(),
            self.old.to_string(),
            self.new.to_string(),
            self.error_text(),
            count(self.positions),
        ]
    }

    pub fn error_text(&self) -> String {
        self.error.map_or(String::new(), |error| format!("± {error:.*}", if error < 0.1 { 3 } else { 1 }))
    }
}

impl Summary {
    pub fn new(model: &Model, fit: &Fit, recipe: &str, course: Course, run: PathBuf) -> Self {
        let (plan, split) = (&fit.plan, &fit.plan.split);
        let selected = || (0..model.weights.len()).filter(|&weight| model.weights[weight].selected);
        let names = |test: &dyn Fn(usize) -> bool| {
            selected()
                .filter(|&weight| test(weight))
                .map(|weight| model.weights[weight].name.clone())
                .collect()
        };
        let free = |weight| plan.free.binary_search(&weight).is_ok();
        let leader = |weight: usize| model.weights[weight].follows.map_or(weight, |it| it.0);
        let estimate = |weight: usize| Estimate {
            name: model.weights[weight].name.clone(),
            old: model.weights[weight].value,
            new: fit.rounded[weight],
            unrounded: fit.values[weight],
            error: fit.errors[leader(weight)],
            positions: plan.support.positions[leader(weight)],
        };
        Self {
            recipe: recipe.to_owned(),
            fitted_positions: split.training() + split.held_out(),
            validation_positions: split.held_out(),
            games: split.folds.len(),
            games_marked: split.unmarked == 0,
            weights: selected().count(),
            scale: plan.scale,
            scale_source: plan.scale_source,
            optimizer: fit.optimizer,
            ridge: fit.ridge,
            passes: fit.history.len(),
            curvature_positions: fit.sampled_rows,
            converged: fit.converged,
            train_loss: Losses::new(fit.losses.map(|step| Some(step.train_loss))),
            validation_loss: Losses::new(fit.losses.map(|step| step.validation_loss)),
            validation_gain: fit.gain,
            seconds: Seconds { load: course.load_seconds, fit: fit.seconds },
            course,
            run,
            unsupported: names(&|weight| !free(weight) && model.moves(weight)),
            undetermined: names(&|weight| fit.undetermined.binary_search(&weight).is_ok()),
            at_bound: names(&|weight| {
                free(weight)
                    && [model.weights[weight].min, model.weights[weight].max].contains(&fit.values[weight])
            }),
            ablation: fit.ablations.clone(),
            ridge_search: fit.ridges_tried.clone(),
            history: fit.history.clone(),
            estimates: selected().map(estimate).collect(),
        }
    }

    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let number = |number: usize| count(number as u64);
        let groups = if self.games_marked { "games" } else { "blocks of lines" };
        let scale_source = match self.scale_source {
            ScaleSource::Given => "given",
            ScaleSource::Fitted => "fitted to the starting weights",
            ScaleSource::Default => "the default",
        };
        let shrinkage = match self.ridge {
            None => "the weights stay, as no fit predicts unseen games clearly better".to_owned(),
            Some(ridge) if self.ridge_search.is_empty() => format!("ridge {ridge}"),
            Some(ridge) => format!("ridge {ridge}, chosen by cross-validation"),
        };
        let (positions, games, held_out) =
            (number(self.fitted_positions), number(self.games), number(self.validation_positions));
        let (optimizer, Seconds { load, fit }) = (self.optimizer.name(), &self.seconds);
        let listed = |names: &[String], what: &str| {
            (!names.is_empty()).then(|| format!("{} {what}: {}", number(names.len()), first_few(names)))
        };
        let facts = [
            ("Positions", Some(format!("{positions} in {games} {groups}; {held_out} held out"))),
            ("Weights", Some(number(self.weights))),
            ("Scale", Some(format!("{:.2}, {scale_source}", self.scale))),
            ("Shrinkage", Some(shrinkage)),
            (
                "Fit",
                Some(format!(
                    "{optimizer}, {} passes in {fit:.2} s, after {load:.2} s of loading",
                    number(self.passes)
                )),
            ),
            ("Training loss", self.train_loss.describe()),
            ("Held-out loss", self.validation_loss.describe()),
            (
                "Held-out gain",
                self.validation_gain
                    .map(|Gain { gain, error }| format!("{gain:.7} ± {error:.7} over the old weights")),
            ),
            ("Too rare", listed(&self.unsupported, "left as they were")),
            ("Undetermined", listed(&self.undetermined, "that others can stand in for")),
            ("At a bound", listed(&self.at_bound, "held there")),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    pub fn largest_changes(&self, most: usize) -> Vec<&Estimate> {
        let mut changed: Vec<_> =
            self.estimates.iter().filter(|estimate| estimate.new != estimate.old).collect();
        changed.sort_by(|a, b| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
        changed.truncate(most);
        changed
    }

    pub fn text(&self) -> String {
        let section =
            |title: &str, body: String| if body.is_empty() { body } else { format!("\n{title}:\n{body}") };
        let changes = self.largest_changes(CHANGES_SHOWN).into_iter().map(Estimate::cells);
        let ablation = self.ablation.iter().map(|Ablation { term, loss_increase, error, verdict }| {
            vec![term.clone(), format!("{loss_increase:+.7} ± {error:.7}"), (*verdict).to_owned()]
        });
        [
            table::facts(self.facts()),
            section(
                "Largest changes, with standard errors",
                table::unless_empty(&Estimate::COLUMNS, changes),
            ),
            section(
                "Rise in held-out loss without each term, with standard errors",
                table::unless_empty(&["term", "rise", "verdict"], ablation),
            ),
            section("Games between the candidates", self.race().map(|line| format!("  {line}\n")).collect()),
            format!(
                "\n{}\nReport: {}\n\n{}",
                self.origin(),
                self.run.join("report.html").display(),
                self.closing()
            ),
        ]
        .concat()
    }

    /// The first candidate is number 1, and each match brings the next.
    pub fn race(&self) -> impl Iterator<Item = String> {
        let first = self
            .course
            .race
            .first()
            .map(|duel| format!("Candidate 1 is {}.", recipe::in_words(&duel.holder)));
        let mut best = 1;
        first.into_iter().chain((2..).zip(&self.course.race).map(move |(number, duel)| {
            let Duel { challenger, games, elo, elo_error, won, .. } = duel;
            let error = elo_error.map_or(String::new(), |error| format!(" ± {error:.0}"));
            let result = elo.map_or("one side won".to_owned(), |elo| format!("{elo:+.0}{error} Elo in"));
            let (holder, judgement) = (best, if *won { "better" } else { "not clearly better" });
            best = if *won { number } else { best };
            let challenger = recipe::in_words(challenger);
            format!("Candidate {number} ({challenger}) is {judgement} than {holder}: {result} {} games. Keeping {best}.", count(*games))
        }))
    }

    /// Which fit the new weights are, and whose knowledge they hold.
    pub fn origin(&self) -> String {
        let is_taught = [Recipe::Widened, Recipe::Explored].iter().any(|it| self.recipe.contains(it.name()));
        let taught = self.course.teacher.as_ref().filter(|_| is_taught);
        let labels =
            taught.map_or("no teacher's labels were used".to_owned(), |it| format!("the teacher was {it}"));
        format!("The new weights are {}; {labels}.", recipe::in_words(&self.recipe))
    }

    /// The last lines of a run that the gate does not judge.
    pub fn without_gate(&self) -> Option<[String; 3]> {
        let untested =
            "The new weights are untested: no games were played, and a lower loss can play worse.".to_owned();
        if !self.ablation.is_empty() {
            let next = "Next: fit without --ablate, to see what the weights are worth in games.".to_owned();
            return Some([untested, "Nothing was written: --ablate only reports.".to_owned(), next]);
        }
        let file = crate::io::quoted(self.course.weights_file.as_ref()?);
        let next = format!(
            "Next: `tune params export --format cpp --from {file}` gives source code. Test your build with `tune match NEW OLD --sprt 0,10`."
        );
        Some([untested, format!("The weights are in {file}."), next])
    }

    fn closing(&self) -> String {
        self.without_gate().map_or_else(|| self.course.decision.to_string(), |lines| lines.join("\n"))
    }
}
