//! One run of `tune texel`: label, fit, race, and write the result where it belongs.
//!
//! It needs no checkpoint of its own. Labels are cached, a fit takes seconds and always gives the same result, and
//! each match is a run that resumes.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::data::own_eval::Tracer;
use super::data::positions::Positions;
use super::data::sample::Sample;
use super::load::load;
use super::model::Model;
use super::probe::{self, Cost, Prober};
use super::recipe::{self, Candidate, Fitted, Recipe};
use super::report::page::page;
use super::report::summary::{Course, Summary};
use super::settings::{Settings, WeightFiles};
use super::{effort, own_games, stand_in};
use crate::data::teach::{self, Labeller, Teacher};
use crate::formats::weights;
use crate::games::{Backend, Limit, Rules};
use crate::gate::{Forecast, Gate};
use crate::io::progress::{self, Outlook};
use crate::io::{self, atomic};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::source::Fens;
use crate::subject::{Snapshot, Subject};

const RACE_FOLDER: &str = "race";
const NO_SCORES: &str = "the teacher gave no position a score, so there is nothing to fit";

pub struct Texel<'a> {
    settings: Settings,
    backend: &'a Backend,
    /// With the hand-written eval in play. `None` for a trace whose weights are in no engine's source.
    snapshot: Option<Snapshot>,
    model: Model,
    tracer: Option<Tracer>,
    positions: Positions,
    course: Course,
    /// The winner, and the fit behind it.
    chosen: Option<(Candidate, Fitted)>,
}

impl<'a> Texel<'a> {
    pub fn new(mut settings: Settings, mut snapshot: Option<Snapshot>, backend: &'a Backend) -> Result<Self> {
        progress::expect(Outlook::Unknown);
        snapshot.iter_mut().for_each(Snapshot::use_hand_eval);
        anyhow::ensure!(
            !snapshot.as_ref().is_some_and(|it| it.old.plays_network()),
            "the engine plays with its network, so a fit would change no game\n  `tune nnue` trains that network"
        );
        let out_of_play = settings.subject.as_ref().and_then(note_if_network_plays);
        out_of_play.iter().for_each(|note| log::warn!("{note}"));
        check_teacher(&mut settings)?;
        let started = Instant::now();
        let (model, tracer, positions) = load(&settings, snapshot.as_ref())?;
        let course = Course {
            positions: positions.read,
            load_seconds: started.elapsed().as_secs_f64(),
            teacher: settings.teacher.as_ref().map(teach::describe),
            out_of_play,
            ..Course::default()
        };
        Ok(Self { settings, backend, snapshot, model, tracer, positions, course, chosen: None })
    }

    pub fn resumed(run: &RunDir, settings: Settings, backend: &'a Backend) -> Result<Self> {
        ensure!(
            !settings.files.iter().chain(&settings.validation_files).any(|path| io::is_stdin(path)),
            "cannot resume a run that read standard input"
        );
        let snapshot = settings
            .subject
            .as_ref()
            .map(|it| Snapshot::of_run(it, run, backend.local_threads))
            .transpose()?;
        Self::new(settings, snapshot, backend)
    }

    /// The engine, if games decide the write. Otherwise the held-out loss does.
    fn tested(&self) -> Option<&Snapshot> {
        let plays = !self.settings.gate.skip_games && self.settings.options.ablate.is_none();
        self.snapshot.as_ref().filter(|snapshot| plays && snapshot.can_play())
    }

    fn announce(&mut self, run: &RunDir) -> Result<()> {
        let player =
            self.tested().map(|it| it.player("old", &it.old, &run.old_dir(), Limit::Depth(1))).transpose()?;
        let source = self.snapshot.as_ref().and_then(Snapshot::source).filter(|_| self.settings.is_probed());
        let labels = self.settings.taught_positions(self.positions.sample.rows.len());
        let fitted = labels + source.map_or(self.positions.read, |_| self.positions.sample.rows.len());
        let mut work_seconds = effort::fitting_seconds(fitted, source.is_some(), self.backend);
        // The labels and the probes are cached before the first game, and the race is over before there is a result.
        let (has_result, has_raced) = (run.new_dir().exists(), run.path().join(RACE_FOLDER).exists());
        if !has_result && !has_raced {
            work_seconds += effort::labelling_seconds(&self.settings, labels, self.backend)?;
            let probing = source.map(|it| Cost::of(it, &self.model)).transpose()?;
            work_seconds += probing.map_or(0.0, |it| it.seconds(fitted));
        }
        if let Some((race, player)) = self
            .settings
            .race
            .as_ref()
            .zip(player.as_ref())
            .filter(|_| !has_result && !self.settings.stand_in)
        {
            work_seconds += effort::racing_seconds(race, player, self.backend)?;
        }
        let forecast = Forecast { work_seconds, changes_search: false };
        forecast.announce(run.path(), &mut self.settings.gate, player.as_ref(), self.backend)?;
        // The clock was chosen by trial games, which may come out otherwise on a resume.
        run.update_settings(&self.settings)
    }

    fn start_teacher(&self, run: &RunDir) -> Result<Option<Teacher>> {
        let Some(teacher) = &self.settings.teacher else { return Ok(None) };
        log::info!("Teacher: {}", teach::describe(teacher));
        let labeller = Labeller::in_run(teacher, &Rules::default(), self.backend.threads(), run.path());
        Teacher::start(&labeller, self.settings.options.seed).map(Some)
    }

    /// The more trusted fit comes first.
    fn fit_all(&mut self, run: &RunDir) -> Result<Vec<Fitted>> {
        let (Settings { options, race, teacher, .. }, widening) = (&self.settings, self.settings.widening());
        let of_given = race.as_ref().map(|_| Recipe::Played).or(teacher.is_none().then_some(Recipe::Plain));
        let mut given = std::mem::take(&mut self.positions.sample);
        let Some((source, builder)) =
            self.snapshot.as_ref().and_then(Snapshot::source).filter(|_| self.settings.is_probed())
        else {
            let taught = self.start_teacher(run)?.zip(self.tracer.as_ref());
            let widened = taught
                .map(|(teacher, tracer)| tracer.widened(given, widening, &teacher))
                .transpose()?
                .unwrap_or_default();
            self.course.widened_positions = widened.positions();
            let mut sets = vec![(Recipe::Widened, widened)];
            sets.extend(of_given.zip(Some(std::mem::take(&mut self.positions.labelled))));
            sets.retain(|(_, data)| data.positions() > 0);
            ensure!(!sets.is_empty(), NO_SCORES);
            return sets
                .into_iter()
                .map(|(recipe, data)| recipe.announced().fit(data, &self.model, options))
                .collect();
        };
        let prober = Prober::new(builder, source, &Fens::of(given.rows.iter().map(|row| &row.1.position)))?;
        let mut widened = Sample::default();
        let mut taught = Recipe::Widened;
        if let Some(player) = teacher.as_ref().filter(|_| self.settings.own_games) {
            let (kept, seed) = (widening.labels, options.seed);
            taught = Recipe::Explored;
            widened = if self.settings.stand_in {
                let player = || stand_in::imitating(&prober, &self.model, &given);
                own_games::play(run, player, [stand_in::PLAYED_PER_FITTED * kept, kept], seed, self.backend)?
            } else {
                own_games::play(run, || Ok(player.clone()), [kept; 2], seed, self.backend)?
            };
        } else if let Some(teacher) = self.start_teacher(run)? {
            given.clone().widen(widening, &teacher, |origin, records, _| {
                widened.rows.extend(records.iter().map(|&record| (origin.clone(), record)));
                Ok(())
            })?;
        }
        self.course.widened_positions = widened.rows.len();
        given.rows.retain(|(_, record)| record.is_labelled());
        widened.rows.retain(|(_, record)| !record.position.in_check());
        let mut samples = vec![(taught, widened)];
        samples.extend(of_given.zip(Some(given)));
        samples.retain(|(_, sample)| !sample.rows.is_empty());
        ensure!(!samples.is_empty(), NO_SCORES);
        let (fits, probing) = probe::fit_all(&prober, &mut self.model, samples, options)?;
        self.positions.notes.extend(probing.notes());
        self.course.probing = Some(probing);
        Ok(fits)
    }

    fn choose(&mut self, run: &RunDir, fits: &[Fitted]) -> Result<Candidate> {
        let Some((race, snapshot)) = self.settings.race.as_ref().zip(self.snapshot.as_ref()) else {
            return Ok(Candidate::of(fits, 0));
        };
        let mut candidates = recipe::candidates(fits, &self.model, self.settings.options.from_zero);
        if self.settings.stand_in {
            return Ok(candidates.swap_remove(0));
        }
        let player = |(index, Candidate { name, values, .. }): (usize, &Candidate)| {
            let folder = run.path().join("candidates").join(index.to_string());
            snapshot
                .player(
                    name,
                    &snapshot.old.with(&self.model.by_name(values))?,
                    &folder,
                    race.conditions.limit,
                )?
                .with_least_hash()
        };
        let players = candidates.iter().enumerate().map(player).collect::<Result<Vec<_>>>()?;
        let winner;
        (winner, self.course.race) = race.play(&run.path().join(RACE_FOLDER), &players, self.backend)?;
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

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        self.snapshot.as_mut().map_or(Ok(()), |snapshot| snapshot.install(run))?;
        let settings = &mut self.settings;
        settings.make_paths_absolute()?;
        let start =
            settings.trace.as_ref().and_then(|files| files.start.as_ref()).filter(|path| path.is_file());
        let mut inputs =
            InputHash::of_all(settings.files.iter().chain(&settings.validation_files).chain(start))?;
        if let Some(teacher) = &mut settings.teacher {
            inputs.extend(teacher.copy_into(&run.path().join("teacher"))?);
        }
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, _: &mut Steps) -> Result<()> {
        self.announce(run)?;
        if let Some(teacher) = &mut self.settings.teacher {
            *teacher = teach::strongest_teacher(teacher, &run.path().join("evals"), self.backend)?;
            self.course.teacher =
                Some(if self.settings.stand_in { stand_in::describe() } else { teach::describe(teacher) });
        }
        let mut fits = self.fit_all(run)?;
        let candidate = self.choose(run, &fits)?;
        let mut fitted = fits.swap_remove(candidate.fitted);
        fitted.fit.adopt(&fitted.data, &self.model, &candidate.values);
        self.positions.notes.extend(fitted.fit.notes(self.tested().is_none()));
        self.positions.notes.iter().for_each(|note| log::info!("note: {note}"));
        self.chosen = Some((candidate, fitted));
        Ok(())
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let Settings { trace, options, gate: policy, .. } = &self.settings;
        let (candidate, Fitted { fit, .. }) = self.chosen.as_ref().context("there is no fit")?;
        let of_probing = self.course.probing.as_ref().and_then(|probing| probing.objection.clone());
        let objection = of_probing.or(fit.objection().filter(|_| self.tested().is_none()));
        if let Some(WeightFiles { start, out }) = trace {
            let result = weights::to_json(&self.model.tables(&candidate.values));
            let kept = run.path().join(weights::RESULT_FILE);
            atomic::write(&kept, &result)?;
            objection
                .iter()
                .filter(|_| self.snapshot.is_none())
                .for_each(|objection| log::warn!("{objection}"));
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
            self.course.weights_file = self.snapshot.is_none().then(|| out.cloned().unwrap_or(kept));
        }
        let Some(snapshot) = &self.snapshot else { return Ok(()) };
        let new = snapshot.old.with(&self.model.by_name(&candidate.values))?;
        if options.ablate.is_some() {
            return snapshot.subject.save_result(run, &snapshot.old, &new);
        }
        self.course.decision =
            Gate { run, backend: self.backend, snapshot, policy }.decide(&new, objection)?;
        self.course.decision.caveat.clone_from(&self.course.out_of_play);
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

fn note_if_network_plays(subject: &Subject) -> Option<String> {
    let place = subject.place().filter(|_| subject.plays_network())?;
    let is_default = Subject::find(None).is_ok_and(|found| found.place() == Some(place));
    let flag = if is_default { String::new() } else { format!(" --params {}", io::quoted(place)) };
    Some(format!(
        "The set plays with its network, so this fit will not be in play until you run `tune params use hand{flag}`."
    ))
}
