//! Tries the guesses at the build and the program, until the engine starts.

use anyhow::{Result, anyhow, ensure};

use super::quick;
use super::survey::{self, Survey};
use crate::games;
use crate::io::interrupt;
use crate::subject::source::config::{CONFIG_FILE, Config};
use crate::subject::source::numbers::Files;
use crate::subject::source::{Builder, Project};

/// A wrong guess at a command may hang the engine.
const GUESS_TIMEOUT: f64 = 10.0;

/// What the user has said, in place of a guess.
#[derive(Default)]
pub struct Given {
    pub build: Option<String>,
    pub engine: Option<String>,
    pub eval: Option<String>,
}

/// Settles `build` and `engine`. It gives the project to build, and the commands that may start the engine.
pub fn find_commands(
    project: &Project,
    survey: &Survey,
    given: &Given,
) -> Result<(Project, Config, Vec<String>)> {
    let blank = Config { eval: given.eval.clone(), eval_timeout: GUESS_TIMEOUT, ..Config::default() };
    let builds = match &given.build {
        Some(build) => vec![Some(build.clone()).filter(|it| !it.is_empty())],
        None => Builder::new(project, &blank, 1).with(|scratch| survey.build_commands(scratch))?,
    };
    // A program that never prints `uciok` is not waited for.
    let may_answer = given.engine.is_some() || survey.sources.values().any(|it| survey::answers_uci(it));
    let (mut failure, mut mute) = (None, None);
    // Some programs do not link or run without optimisation.
    let projects = [(quick::project(project)?, true), (project.clone(), false)];
    for (build, (project, is_quick)) in
        builds.iter().flat_map(|build| projects.iter().map(move |it| (build, it)))
    {
        let mut config = Config { build: build.clone(), ..blank.clone() };
        let tried = Builder::new(project, &config, 1).with(|scratch| {
            scratch.build(&Files::new())?;
            let programs =
                given.engine.clone().map_or_else(|| survey.programs(scratch), |engine| Ok(vec![engine]))?;
            if given.build.is_none() {
                config.build = build.as_ref().map(|it| survey.forced_if_needed(it, scratch)).transpose()?;
            }
            let mut refusal = anyhow!("no program here answers `uci`");
            for program in programs.iter().filter(|_| may_answer) {
                scratch.config.engine = Some(program.clone());
                match scratch.program().and_then(|it| games::declared(&it)) {
                    Ok(_) => return Ok((Ok(program.clone()), programs)),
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
            Err(_) if *is_quick => {}
            Err(error) => _ = failure.get_or_insert(error),
        }
    }
    // If only a tool beside the engine has built, the failure of the engine's own build is what the author must see.
    let is_engine_unbuilt = may_answer && failure.is_some() && given.eval.is_none();
    let Some((refusal, project, config, programs)) = mute.filter(|_| !is_engine_unbuilt) else {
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
