//! `tune init`: an author's folder comes in, and a `tune.toml` goes out. `commands` guesses how the engine is built and
//! started, `candidates` lists the numbers that may be weights, and `trial` builds with each changed to see which move
//! the eval.

mod candidates;
mod commands;
mod trial;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use self::commands::Survey;
use super::config::{CONFIG_FILE, Config, EvalSide};
use super::numbers::{Entry, Files};
use super::{Builder, Fens, Project, Scratch};
use crate::games::Limit;
use crate::io::interrupt;
use crate::subject::saved_player::SavedPlayer;

/// A wrong guess at a command, or a number that is no weight, may hang the engine.
const TRIAL_TIMEOUT: f64 = 5.0;
/// White is a queen up, and each side is to move in turn.
const QUEEN_UP: &str = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR";

/// What the user has said, in place of a guess.
#[derive(Default)]
pub struct Given {
    pub build: Option<String>,
    pub engine: Option<String>,
    pub eval: Option<String>,
}

#[derive(Serialize)]
pub struct Proposal {
    pub file: PathBuf,
    pub weights: Vec<String>,
    /// In all the weights together.
    pub numbers: usize,
    pub build: Option<String>,
    pub engine: Option<String>,
    pub eval: Option<String>,
    /// They move the eval, but not as weights do.
    pub left_out: Vec<String>,
}

pub fn init(root: &Path, given: Given, threads: usize) -> Result<Proposal> {
    let (project, file) = (Project::at(root)?, root.join(CONFIG_FILE));
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists, and is left as it is\n  remove it to start afresh",
        file.display()
    );
    let survey = Survey::of(project.root())?;
    let build = given.build.clone().or_else(|| survey.build_command()).filter(|build| !build.is_empty());
    let mut config = Config { build, eval_timeout: TRIAL_TIMEOUT, ..Config::default() };
    log::info!("Build: {}", config.build.as_deref().unwrap_or("none is needed"));
    config = Builder::new(&project, &config, 1).with(|scratch| {
        scratch.build(&Files::new()).context("give the right command with `tune init --build COMMAND`")?;
        find_commands(scratch, &survey, given)?;
        Ok(scratch.config.clone())
    })?;

    let source = candidates::source(project.root(), &survey, &config)?;
    let (weights, left_out) = trial::sort(&Builder::new(&project, &config, threads), &source)?;
    ensure!(
        !weights.is_empty(),
        "none of the {} tables and constants that were tried moves the eval as a weight does\n  \
         if the build overlooks changed headers, give one that doesn't: tune init --build 'make -B'",
        source.entries.len()
    );
    let spec =
        |entry: &&Entry| format!("{}:{}", entry.file, entry.name.rsplit(':').next().unwrap_or_default());
    let proposal = Proposal {
        numbers: weights.iter().map(|entry| entry.elements().count()).sum(),
        weights: weights.iter().map(spec).collect(),
        left_out: left_out.iter().map(spec).collect(),
        file,
        build: config.build,
        engine: config.engine,
        eval: config.eval,
    };
    let text = to_toml(&proposal, config.eval_side)?;
    let written =
        std::fs::File::create_new(&proposal.file).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", proposal.file.display()))?;
    Ok(proposal)
}

/// Settles `engine`, `eval` and `eval_side` in the built copy's config.
fn find_commands(scratch: &mut Scratch, survey: &Survey, given: Given) -> Result<()> {
    let programs =
        given.engine.clone().map_or_else(|| survey.programs(scratch), |engine| Ok(vec![engine]))?;
    ensure!(
        !programs.is_empty() || given.eval.is_some(),
        "no program was found\n  name it with `tune init --engine COMMAND`, and the build with --build"
    );
    let mut refusal = None;
    for program in &programs {
        scratch.config.engine = Some(program.clone());
        refusal = speaks_uci(scratch).err();
        interrupt::check()?;
        if refusal.is_none() {
            break;
        }
    }
    let engine = scratch.config.engine.take();
    match refusal {
        Some(refusal) if given.engine.is_some() => return Err(refusal),
        Some(refusal) => log::warn!("no program here speaks UCI, so no games can be played: {refusal:#}"),
        None => scratch.config.engine.clone_from(&engine),
    }
    log::info!("Engine: {}", scratch.config.engine.as_deref().unwrap_or("none"));

    let fens = Fens(["w", "b"].map(|side| (format!("{QUEEN_UP} {side} KQkq - 0 1"), side == "w")).to_vec());
    let programs = scratch.config.engine.clone().map_or(programs, |engine| vec![engine]);
    let guesses = programs.iter().map(|program| Some(format!("{program} evals")));
    let guesses = scratch.config.engine.iter().map(|_| None).chain(guesses).collect();
    for eval in given.eval.clone().map_or(guesses, |eval| vec![Some(eval)]) {
        scratch.config.eval = eval;
        let evals =
            if given.eval.is_some() { Some(scratch.evals(&fens)?) } else { scratch.evals_if_sound(&fens)? };
        // An engine that doesn't know the command may still print some number, but the same one each time.
        let level = Fens(vec![(format!("{} w KQkq - 0 1", QUEEN_UP.replace("b1k", "bqk")), true)]);
        let Some(evals) = evals else { continue };
        if given.eval.is_some() || scratch.evals_if_sound(&level)?.is_some_and(|level| level[0] < evals[0]) {
            scratch.config.eval_side = if evals[1] < 0.0 { EvalSide::White } else { EvalSide::Mover };
            log::info!("Eval: {}", scratch.config.eval.as_deref().unwrap_or("the engine's command `eval`"));
            return Ok(());
        }
    }
    bail!(
        "the engine prints no eval. Add this at the start of its main function, with its own names, and run \
         `tune init` again:\n\n{}\n  or name a command that does the same: tune init --eval COMMAND",
        commands::lines_to_add(survey.language)
    )
}

fn speaks_uci(scratch: &Scratch) -> Result<()> {
    let words = scratch.config.engine_words()?;
    let program =
        crate::games::UciProgram::new(&scratch.find_program(&words[0])?, words[1..].to_vec(), &scratch.dir)?;
    // A clock needs no trial search.
    let clock = Limit::parse_clock("1").expect("the time control is valid");
    let player = SavedPlayer { program, options: Vec::new() }.player(&words.join(" "), clock);
    player.check_under(&crate::games::Rules::default(), false).map(drop)
}

fn to_toml(proposal: &Proposal, side: EvalSide) -> Result<String> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut text = format!("version = {}\n", super::config::VERSION);
    for (key, command) in [("build", &proposal.build), ("engine", &proposal.engine), ("eval", &proposal.eval)]
    {
        command.iter().try_for_each(|command| writeln!(text, "{key} = {}", quoted(command)))?;
    }
    writeln!(text, "eval_side = {}\nweights = [", serde_json::to_string(&side)?)?;
    proposal.weights.iter().try_for_each(|weight| writeln!(text, "    {},", quoted(weight)))?;
    for weight in &proposal.left_out {
        writeln!(text, "    # {},  moves the eval, but not as a weight does", quoted(weight))?;
    }
    text +=
        "]\n\n# For `tune spsa`: constants in the source, or UCI options, each with its range.\n[search]\n";
    Ok(text + "# \"src/search.c:FUTILITY_MARGIN\" = [50, 300]\n")
}
