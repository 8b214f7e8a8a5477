//! `tune init`: an author's folder comes in, and a `tune.toml` goes out.
//!
//! `survey` and `commands` guess how the engine is built and started, and `evals` and `hooks` how it can print its eval.
//! `flow` and `candidates` read in the source which numbers may be weights, `trial` builds with those changed to see which
//! are, and `search` does the same for the search's constants. [`Proposal`] is the result.

mod account;
mod candidates;
mod commands;
mod evals;
mod flow;
mod hooks;
mod positions;
mod proposal;
mod quick;
mod search;
mod shortcuts;
mod survey;
mod trial;

use std::collections::HashSet;
use std::io::Write as _;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::account::Cause;
use self::candidates::{Candidate, Reach};
use self::flow::{Flow, Spot};
pub use self::positions::of_games as trial_positions;
pub use self::proposal::Proposal;
use self::survey::Survey;
use self::trial::Trial;
use super::config::{CONFIG_FILE, Config};
use super::numbers::Files;
use super::{Builder, Fens, Project, unit_of};
use crate::formats::code::{Kind, Scope};
use crate::games;
use crate::io::interrupt::{self, Interrupted};

/// A wrong guess at a command may hang the engine.
const GUESS_TIMEOUT: f64 = 10.0;
/// So may a number that is no weight. It gets a second, and so many times as long as all the true evals took.
const TRIAL_PATIENCE: f64 = 3.0;
/// Rounding may favour one colour by so much.
const MAX_ROUNDING: f32 = 2.0;

/// What the user has said, in place of a guess.
#[derive(Default)]
pub struct Given {
    pub build: Option<String>,
    pub engine: Option<String>,
    pub eval: Option<String>,
}

pub fn init(root: &Path, given: &Given, threads: usize) -> Result<Proposal> {
    let (project, file) = (Project::at(root)?, root.join(CONFIG_FILE));
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists, and is left as it is\n  remove it to start afresh",
        file.display()
    );
    let found = explore(&project, given, threads);
    // The trials so far are kept only for a command that was stopped, which then goes on where it was.
    if !found.as_ref().is_err_and(|error| error.is::<Interrupted>()) {
        project.remove_work_folder();
    }
    let (mut proposal, config) = found?;
    let text = proposal.to_toml(&config)?;
    let written = std::fs::File::create_new(&file).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    proposal.left_out = proposal.causes.0.values().flat_map(|it| it.names.clone()).collect();
    Ok(Proposal { file, build: config.build, engine: config.engine, eval: config.eval, ..proposal })
}

fn explore(project: &Project, given: &Given, threads: usize) -> Result<(Proposal, Config)> {
    let mut survey = Survey::of(project.root())?;

    let mut proposal = Proposal::default();
    proposal
        .notes
        .extend(survey.too_large.iter().map(|path| format!("{path} is taken for data, and was not read")));
    let (project, config, programs) = find_commands(project, &survey, given)?;
    survey.keep_what_is_run_by(config.engine.iter().chain(&config.eval));
    let flow = Flow::of(&survey);
    proposal.notes.extend(flow.files.iter().filter_map(flow::File::fault));
    let mut functions = flow.evals();
    let (found, config) = Builder::new(&project, &config, 1).with(|scratch| {
        scratch.build_to_play(&Files::new())?;
        if config.engine.is_some() {
            proposal.notes.extend(games::habits(&scratch.program()?));
        }
        Ok((evals::find(scratch, &survey, &flow, &functions, &programs)?, scratch.config.clone()))
    })?;
    let (builder, all) = (Builder::new(&project, &config, threads), Candidate::all_in(&flow));
    let mut verdicts: Vec<_> = all.iter().map(|it| (it, Some(Cause::Unreached))).collect();
    if let Some(found) = &found {
        log::info!("Eval: {}", describe_eval(&config));
        functions = found.function.map_or_else(|| flow.likeliest_of(&functions), |hooked| vec![hooked]);
        let trial = start_trial(&flow, &builder, found.queen, &mut proposal.notes)?;
        verdicts = judge(&trial, &all, &functions)?;
    } else {
        proposal.blank_hook = Some(hooks::blank(&survey, &flow));
    }

    let others =
        verdicts.iter().filter(|it| matches!(it.1, Some(Cause::Unreached | Cause::Compared | Cause::Idle)));
    let suspects = search::candidates(&flow, &functions, others.map(|it| it.0));
    let mut in_use = Vec::new();
    if config.engine.is_some() && !suspects.is_empty() {
        let cache = project.probe_cache(&builder.fingerprint(&Files::new())?)?;
        let is_proven;
        (in_use, is_proven) = search::those_in_use(&flow, &builder, &cache, &suspects)?;
        if !is_proven && !in_use.is_empty() {
            proposal.notes.push(
                "its searches to a depth do not repeat, so some search constants may have no effect".into(),
            );
        }
    }
    let is_searched = |candidate: &Candidate| in_use.iter().any(|it| it.spec == candidate.spec);
    verdicts.sort_by_key(|(it, _)| (it.file, it.definition.value_at));
    for (candidate, cause) in verdicts {
        match cause {
            _ if is_searched(candidate) => {
                let constants = search::constants_of(&flow, candidate);
                proposal.causes.add(Cause::Placeholder, candidate.len() - constants.len(), String::new);
                proposal.search.extend(constants);
            }
            Some(cause) => proposal.causes.add(cause, candidate.len(), || candidate.spec.clone()),
            None => {
                proposal.numbers += candidate.len();
                proposal.weights.push(candidate.spec.clone());
            }
        }
    }
    let numbers =
        flow.files.iter().flat_map(|file| &file.code.tokens).filter(|it| it.kind == Kind::Number).count();
    proposal.causes.add(
        Cause::Structure,
        numbers.saturating_sub(all.iter().map(Candidate::len).sum()),
        String::new,
    );
    if found.is_none() {
        proposal.causes = Default::default();
    }
    Ok((proposal, config))
}

fn describe_eval(config: &Config) -> String {
    match (&config.eval, config.hook.last()) {
        (Some(command), _) => command.clone(),
        (None, Some(hook)) => format!("a hook in {}, after `{}`", hook.file, hook.after),
        (None, None) => {
            format!("the engine's command `{}`", config.eval_command.as_deref().unwrap_or("eval"))
        }
    }
}

/// Settles `build` and `engine`. It gives the project to build, and the commands that may start the engine.
fn find_commands(
    project: &Project,
    survey: &Survey,
    given: &Given,
) -> Result<(Project, Config, Vec<String>)> {
    let blank = Config { eval: given.eval.clone(), eval_timeout: GUESS_TIMEOUT, ..Config::default() };
    let builds = match &given.build {
        Some(build) => vec![Some(build.clone()).filter(|it| !it.is_empty())],
        None => Builder::new(project, &blank, 1).with(|scratch| survey.build_commands(scratch))?,
    };
    let (mut failure, mut mute) = (None, None);
    // Some programs do not link or run without optimisation.
    let projects = [quick::project(project)?, project.clone()];
    for (build, project) in builds.iter().flat_map(|build| projects.iter().map(move |it| (build, it))) {
        let mut config = Config { build: build.clone(), ..blank.clone() };
        let tried = Builder::new(project, &config, 1).with(|scratch| {
            scratch.build(&Files::new())?;
            let programs =
                given.engine.clone().map_or_else(|| survey.programs(scratch), |engine| Ok(vec![engine]))?;
            if given.build.is_none() {
                config.build = build.as_ref().map(|it| survey.forced_if_needed(it, scratch)).transpose()?;
            }
            // A program that never prints `uciok` is not waited for.
            let may_answer =
                given.engine.is_some() || survey.sources.values().any(|it| survey::answers_uci(it));
            let mut refusal = anyhow!("no program here answers `uci`");
            for program in programs.iter().filter(|_| may_answer) {
                scratch.config.engine = Some(program.clone());
                match scratch.program().and_then(|it| games::greet(&it)) {
                    Ok(()) => return Ok((Ok(program.clone()), programs)),
                    Err(error) => refusal = error,
                }
            }
            Ok((Err(refusal), programs))
        });
        interrupt::check()?;
        match tried {
            Ok((Ok(engine), _)) => {
                log::info!(
                    "Build: {}\nEngine: {engine}",
                    config.build.as_deref().unwrap_or("none is needed")
                );
                return Ok((
                    project.clone(),
                    Config { engine: Some(engine.clone()), ..config },
                    vec![engine],
                ));
            }
            Ok((Err(refusal), programs)) => {
                _ = mute.get_or_insert((refusal, project.clone(), config, programs))
            }
            Err(error) => _ = failure.get_or_insert(error),
        }
    }
    let Some((refusal, project, config, programs)) = mute else {
        let failure = failure.unwrap_or(anyhow!("no way to build a program was found"));
        return Err(anyhow!("{failure:#}\n  give the right command with `tune init --build COMMAND`"));
    };
    if given.engine.is_some() {
        return Err(refusal);
    }
    ensure!(
        !programs.is_empty() || given.eval.is_some(),
        "no program was found\n  name it with `tune init --engine COMMAND`, and the build with --build"
    );
    log::info!("Build: {}", config.build.as_deref().unwrap_or("none is needed"));
    log::warn!("no games can be played until `engine` in {CONFIG_FILE} names a UCI program: {refusal:#}");
    Ok((project, config, programs))
}

/// Takes the evals of the source as it is, and notes whether they treat both colours alike.
fn start_trial<'a>(
    flow: &'a Flow<'a>,
    builder: &'a Builder,
    queen: f32,
    notes: &mut Vec<String>,
) -> Result<Trial<'a>> {
    let positions = positions::of_games();
    let (fens, twins) = (Fens::of(&positions), Fens::of(&positions::twins(&positions)));
    let (evals, seconds, of_twins) = builder.with(|scratch| {
        scratch.build(&Files::new())?;
        let started = Instant::now();
        Ok((scratch.steady_evals(&fens)?, started.elapsed().as_secs_f64(), scratch.evals(&twins)?))
    })?;
    let unit = unit_of(&evals);
    let unequal = twins
        .0
        .chunks(2)
        .zip(of_twins.chunks(2))
        .filter(|(_, evals)| (evals[0] + evals[1]).abs() * unit > MAX_ROUNDING);
    // The simplest such position is the easiest to debug.
    if let Some((fens, evals)) =
        unequal.clone().min_by_key(|(fens, _)| fens[0].0.matches(char::is_alphabetic).count())
    {
        notes.push(format!(
            "its eval differs with the colours swapped, in {} of {} positions. It gives White {} in {}, and Black {} in {}",
            unequal.count(),
            twins.0.len() / 2,
            evals[0],
            fens[0].0,
            -evals[1],
            fens[1].0
        ));
    }
    Ok(Trial {
        flow,
        builder,
        cache: builder.project.probe_cache(&builder.fingerprint(&Files::new())?)?,
        fens,
        evals: evals.iter().map(|eval| eval * unit).collect(),
        unit,
        queen: f64::from(queen * unit),
        timeout: 1.0 + TRIAL_PATIENCE * seconds / 2.0,
    })
}

/// A verdict on each of `all`, from the source where that is enough, and otherwise from a trial.
fn judge<'a>(
    trial: &Trial<'a>,
    all: &'a [Candidate<'a>],
    functions: &[Spot],
) -> Result<Vec<trial::Verdict<'a>>> {
    let flow = trial.flow;
    let reached = Reach::of(flow, functions);
    let named = all.iter().filter(|it| it.definition.scope == Scope::Global);
    let constants: HashSet<_> = named.map(|it| it.definition.name.as_str()).collect();
    let (mut verdicts, open): (Vec<_>, Vec<_>) =
        all.iter().map(|it| (it, it.objection(flow, &reached, &constants))).partition(|it| it.1.is_some());
    let is_likely = |it: &Candidate| {
        it.is_reached(flow, &reached) && (it.scalar().is_none() || it.is_near(flow, &reached))
    };
    let open: Vec<_> = open.into_iter().map(|(it, _)| (it, is_likely(it))).collect();
    log::info!("Trying {} tables and numbers", open.len());
    let tried = trial.sort(&open)?;
    let is_overlooked =
        |&(it, cause): &trial::Verdict| cause == Some(Cause::Idle) && it.len() > 1 && is_likely(it);
    if let Some((table, _)) = tried.iter().find(|it| is_overlooked(it))
        && trial.builder.config.build.is_some()
        && tried.iter().all(|it| it.1.is_some())
    {
        bail!(
            "no number was found to be a weight, and changing {} did nothing to the eval\n  \
             if the build overlooks changed files, give one that doesn't, such as `tune init --build 'make -B'`",
            table.spec
        );
    }
    verdicts.extend(tried.into_iter().map(|(it, cause)| match cause {
        Some(Cause::Idle) if !is_likely(it) => (it, Some(Cause::Unreached)),
        cause => (it, cause),
    }));
    Ok(verdicts)
}
