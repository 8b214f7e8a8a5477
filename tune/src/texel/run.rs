//! One run of `tune texel`: label, fit, race, and write the result where it belongs.
//!
//! It needs no checkpoint of its own. Labels are cached, a fit takes seconds and always gives the same result, and
//! each match is a run that resumes.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use temper_params::{EvalChoice, ParamSet};

use super::data::own_eval::{Tracer, with_values};
use super::data::positions::Positions;
use super::effort;
use super::load::{load, load_source};
use super::model::Model;
use super::probe::weights::by_name;
use super::probe::{self, Prober, Sample};
use super::recipe::{self, Candidate, Fitted, Recipe};
use super::report::page::page;
use super::report::summary::{Course, Summary};
use super::settings::{Eval, Settings};
use crate::data::teach::{self, Teacher, Widener};
use crate::formats::weights;
use crate::games::{Backend, Limit, Player, Rules};
use crate::gate::{Forecast, Gate, Proposal};
use crate::io::{self, atomic};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::source::{Fens, Tuning};
use crate::subject::{self, ParamsHome, Subject, Version};

const NO_SCORES: &str = "the teacher gave no position a score, so there is nothing to fit";

pub struct Texel<'a> {
    settings: Settings,
    backend: &'a Backend,
    /// With the hand-written eval in play. `None` for another engine.
    old: Option<ParamSet>,
    /// For an engine with a `tune.toml`.
    tuning: Option<Tuning>,
    /// The positions to probe its eval on, unless it has a trace.
    sample: Sample,
    model: Model,
    positions: Positions,
    course: Course,
    /// The winner, and the fit behind it.
    chosen: Option<(Candidate, Fitted)>,
}

impl<'a> Texel<'a> {
    /// `old` is the set on disk, if the eval is ours.
    pub fn new(settings: Settings, old: Option<ParamSet>, backend: &'a Backend) -> Result<Self> {
        Self::load(None, settings, old, backend)
    }

    fn load(
        run: Option<&RunDir>,
        mut settings: Settings,
        mut old: Option<ParamSet>,
        backend: &'a Backend,
    ) -> Result<Self> {
        old.iter_mut().for_each(|old| old.choice = EvalChoice::of(None));
        let out_of_play =
            if let Eval::Own { home } = &settings.eval { note_if_network_plays(home) } else { None };
        out_of_play.iter().for_each(|note| log::warn!("{note}"));
        check_teacher(&mut settings)?;
        let started = Instant::now();
        let tuning =
            settings.eval.project().map(|it| Tuning::new(it, run, backend.local_threads)).transpose()?;
        tuning.iter().for_each(Tuning::announce);
        let (model, positions, sample) = match (&settings.eval, tuning.as_ref().map(|tuning| &tuning.old)) {
            (Eval::Source { positions, .. }, Some(source)) => load_source(&settings, source, *positions)?,
            (_, source) => load(&settings, old.as_ref(), source).map(|it| (it.0, it.1, Sample::default()))?,
        };
        if let (Some(project), Some(race), None) = (settings.eval.project(), &mut settings.race, run) {
            race.conditions.limit = project.own_player(race.conditions.limit)?.limit;
        }
        let course = Course {
            positions: positions.read,
            load_seconds: started.elapsed().as_secs_f64(),
            teacher: settings.teacher.as_ref().map(teach::describe),
            out_of_play,
            ..Course::default()
        };
        Ok(Self { settings, backend, old, tuning, sample, model, positions, course, chosen: None })
    }

    pub fn resumed(run: &RunDir, settings: Settings, backend: &'a Backend) -> Result<Self> {
        ensure!(
            !settings.files.iter().chain(&settings.validation_files).any(|path| io::is_stdin(path)),
            "cannot resume a run that read standard input"
        );
        let old = match &settings.eval {
            Eval::Own { home } => {
                Some(home.load_for_tuning().and_then(|_| subject::load_set(&run.old_dir()))?)
            }
            _ => None,
        };
        Self::load(Some(run), settings, old, backend)
    }

    /// Whether games decide the write. Otherwise the held-out loss does.
    fn is_tested(&self) -> bool {
        let can_play = self.old.is_some() || self.tuning.as_ref().is_some_and(Tuning::can_play);
        can_play && !self.settings.gate.skip_games && self.settings.options.ablate.is_none()
    }

    fn announce(&mut self, run: &RunDir) -> Result<()> {
        let limit = Limit::Depth(1);
        let player = match (&self.old, &self.tuning) {
            _ if !self.is_tested() => None,
            (Some(old), _) => Some(Player::temper("Temper", old.clone(), limit)),
            (None, tuning) => tuning
                .as_ref()
                .map(|it| it.player("old", &Default::default(), &run.old_dir(), limit))
                .transpose()?,
        };
        let labels = match self.settings.eval {
            Eval::Source { positions, .. } => self.settings.labels.unwrap_or(positions),
            _ => self.positions.planned_labels(),
        };
        let work_seconds =
            effort::seconds(&self.settings, self.positions.read, labels, player.as_ref(), self.backend)?;
        Forecast { work_seconds, changes_search: false }.announce(
            &mut self.settings.gate,
            player.as_ref(),
            self.backend,
        )
    }

    fn start_teacher(&self, run: &RunDir) -> Result<Option<(Widener, Teacher)>> {
        let Some(teacher) = &self.settings.teacher else { return Ok(None) };
        log::info!("Teacher: {}", teach::describe(teacher));
        let cache = teach::cache_for_run(teacher, run.path());
        let started = Teacher::start(teacher, &Rules::default(), self.backend.threads(), Some(cache))?;
        Ok(Some((Widener::new(teacher, self.settings.options.seed), started)))
    }

    /// As [`Self::fit_all`], for an eval that is probed on at most `most` positions of each recipe.
    fn probe_and_fit_all(&mut self, run: &RunDir, most: usize) -> Result<Vec<Fitted>> {
        let (Settings { options, teacher, widen, labels, .. }, races, given) =
            (&self.settings, self.settings.race.is_some(), std::mem::take(&mut self.sample));
        let Tuning { old, workshop } = self.tuning.as_ref().expect("a probed eval has a source");
        let prober =
            Prober::new(workshop, old, &Fens::of(given.rows.iter().map(|row| &row.record.position)))?;
        let mut samples = Vec::new();
        if let Some((widener, teacher)) = self.start_teacher(run)? {
            let widened = given.widened(*widen, labels.unwrap_or(most), &widener, &teacher)?;
            self.course.widened_positions = widened.len();
            samples.push((Recipe::Widened, widened));
        }
        if races || teacher.is_none() {
            samples.push((if races { Recipe::Played } else { Recipe::Plain }, given.labelled()));
        }
        samples.retain(|(_, sample)| !sample.is_empty());
        ensure!(!samples.is_empty(), NO_SCORES);
        let (fits, probing) = probe::fit_all(&prober, &mut self.model, samples, options)?;
        self.positions.notes.extend(probing.notes());
        self.course.probing = Some(probing);
        Ok(fits)
    }

    /// The more trusted fit comes first.
    fn fit_all(&mut self, run: &RunDir) -> Result<Vec<Fitted>> {
        let (Settings { options, teacher, .. }, races) = (&self.settings, self.settings.race.is_some());
        let mut recipes = Vec::new();
        if let Some(((widener, teacher), old)) = self.start_teacher(run)?.zip(self.old.as_ref()) {
            let data = self.positions.widened(&Tracer::new(old, &self.model), &widener, &teacher)?;
            self.course.widened_positions = data.positions();
            recipes.push((Recipe::Widened, data));
        }
        if races || teacher.is_none() {
            let recipe = if races { Recipe::Played } else { Recipe::Plain };
            recipes.push((recipe, std::mem::take(&mut self.positions.labelled)));
        }
        recipes.retain(|(_, data)| data.positions() > 0);
        ensure!(!recipes.is_empty(), NO_SCORES);
        let fit = |(recipe, data): (Recipe, _)| {
            if races {
                log::info!("Fitting the {} positions", recipe.name());
            }
            recipe.fit(data, &self.model, options)
        };
        recipes.into_iter().map(fit).collect()
    }

    fn choose(&mut self, run: &RunDir, fits: &[Fitted]) -> Result<Candidate> {
        let Some(race) = &self.settings.race else {
            return Ok(Candidate::of(fits, 0));
        };
        let mut candidates = recipe::candidates(fits, &self.model, self.settings.options.from_zero);
        let limit = race.conditions.limit;
        let player =
            |(index, Candidate { name, values, .. }): (usize, &Candidate)| match (&self.old, &self.tuning) {
                (Some(old), _) => Ok(Player::temper(name, with_values(old, &self.model, values)?, limit)),
                (None, tuning) => {
                    let folder = run.path().join("candidates").join(index.to_string());
                    tuning.as_ref().expect("only engines race").player(
                        name,
                        &by_name(&self.model, values),
                        &folder,
                        limit,
                    )
                }
            };
        let players = candidates.iter().enumerate().map(player).collect::<Result<Vec<_>>>()?;
        let winner;
        (winner, self.course.race) = race.play(&run.path().join("race"), &players, self.backend)?;
        Ok(candidates.swap_remove(winner))
    }
}

impl Method for Texel<'_> {
    const KIND: &'static str = "texel";

    type Settings = Settings;
    type State = ();
    type Outcome = Summary;

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn state(&self) -> &() {
        &()
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        self.old.iter().try_for_each(|old| old.save(&run.old_dir()))?;
        self.tuning.iter_mut().try_for_each(|tuning| tuning.install(run))?;
        let settings = &mut self.settings;
        settings.make_paths_absolute()?;
        if let Some(teacher) = &mut settings.teacher {
            *teacher = teacher.copied_into(&run.path().join("teacher"))?;
        }
        let start = if let Eval::Trace { start, .. } = &settings.eval { start.as_ref() } else { None };
        let files = settings
            .files
            .iter()
            .chain(&settings.validation_files)
            .chain(start.filter(|path| path.is_file()));
        files
            .map(|path| InputHash::of(path))
            .chain(settings.teacher.iter().filter_map(Player::input).map(Ok))
            .collect()
    }

    fn take_steps(&mut self, run: &RunDir, _: &mut Steps) -> Result<()> {
        self.announce(run)?;
        if let Some(teacher) = &mut self.settings.teacher {
            *teacher = teach::strongest_teacher(teacher, &run.path().join("evals"), self.backend)?;
            self.course.teacher = Some(teach::describe(teacher));
        }
        let mut fits = match self.settings.eval {
            Eval::Source { positions, .. } => self.probe_and_fit_all(run, positions)?,
            _ => self.fit_all(run)?,
        };
        let candidate = self.choose(run, &fits)?;
        let mut fitted = fits.swap_remove(candidate.fitted);
        fitted.fit.adopt(&fitted.data, &self.model, &candidate.values);
        self.positions.notes.extend(fitted.fit.notes(!self.is_tested()));
        self.positions.notes.iter().for_each(|note| log::info!("note: {note}"));
        self.chosen = Some((candidate, fitted));
        Ok(())
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let Settings { eval, options, gate: policy, .. } = &self.settings;
        let (candidate, Fitted { fit, .. }) = self.chosen.as_ref().context("there is no fit")?;
        let of_probing = self.course.probing.as_ref().and_then(|probing| probing.objection.clone());
        let objection = of_probing.or(fit.objection().filter(|_| !self.is_tested()));
        if let Eval::Trace { start, out, project } = eval {
            let result = weights::to_json(&self.model.tables(&candidate.values));
            let kept = run.path().join(weights::RESULT_FILE);
            atomic::write(&kept, &result)?;
            objection.iter().filter(|_| project.is_none()).for_each(|objection| log::warn!("{objection}"));
            // The guard protects `out` only where it holds the weights that the fit started from.
            let is_start = |out: &Path| start.as_ref().is_some_and(|start| io::is_same_file(start, out));
            let is_guarded = |out: &Path| objection.is_some() && !policy.force && is_start(out);
            let out =
                out.as_ref().filter(|out| !policy.no_write && options.ablate.is_none() && !is_guarded(out));
            if let Some(out) = out {
                atomic::write(out, result)
                    .with_context(|| format!("the result is safe in {}", kept.display()))?;
            }
            self.course.decision.written = out.is_some();
            self.course.weights_file = project.is_none().then(|| out.cloned().unwrap_or(kept));
        }
        // Dropping the scratch copies frees them for the gate's builds.
        let source = self.tuning.take().map(|tuning| tuning.old);
        let (subject, old, new) = match (eval, &self.old, eval.project().zip(source)) {
            (Eval::Own { home }, Some(old), _) => {
                let new = with_values(old, &self.model, &candidate.values)?;
                (Subject::Temper(home.clone()), Version::Set(old.clone()), Version::Set(new))
            }
            (_, _, Some((project, old))) => {
                let new = old.with(&by_name(&self.model, &candidate.values))?;
                (Subject::Outside(project.clone()), old.into(), new.into())
            }
            _ => return Ok(()),
        };
        if options.ablate.is_some() {
            return subject.save_result(run, &old, &new);
        }
        let gate = Gate { run, backend: self.backend, subject: &subject, policy };
        self.course.decision = gate.decide(Proposal { old, new, objection })?;
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let (candidate, Fitted { data, fit, .. }) = self.chosen.as_ref()?;
        let summary =
            Summary::new(&self.model, fit, &candidate.name, self.course.clone(), run.path().to_owned());
        let page = page(&fit.problem(data, &self.model), fit, &summary, &self.positions.notes);
        Some((summary, page))
    }
}

/// An engine whose eval is yet to be fitted cannot teach itself, and the file's labels then do.
fn check_teacher(settings: &mut Settings) -> Result<()> {
    let Some(teacher) = &settings.teacher else { return Ok(()) };
    teacher.check_under(&Rules::default(), false)?;
    match teacher.objection_to_scores()? {
        Some(objection) if teacher.name == teach::OWN_NAME => {
            log::info!("note: the engine cannot be its own teacher, as {objection}");
            settings.teacher = None;
            Ok(())
        }
        Some(_) => teacher.check_as_labeller(&Rules::default(), false),
        None => Ok(()),
    }
}

fn note_if_network_plays(home: &ParamsHome) -> Option<String> {
    ParamSet::load(home.dir()).ok()?.choice.network_in_play()?;
    let is_default = ParamsHome::find(None).is_ok_and(|found| found == *home);
    let flag = if is_default { String::new() } else { format!(" --params {}", io::quoted(home.dir())) };
    Some(format!(
        "The set plays with its network, so this fit will not be in play until you run: tune params use hand{flag}"
    ))
}
