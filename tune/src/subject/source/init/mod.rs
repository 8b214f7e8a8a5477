//! `tune init`: an author's folder comes in, and a `tune.toml` goes out.
//!
//! `startup` finds how the engine is built and started, and `evals` how it can print its eval. `flow` and `candidates`
//! read in the source which numbers may be weights, `weights` and `trial` build with those changed to see which are, and
//! `search` does the same for the search's constants. `tunables` finds those that the author has declared, and `network`
//! whether the eval has no weights at all. [`Proposal`] is the result. `add_network` goes on from there.

mod account;
mod add_network;
mod calls;
mod candidates;
mod commands;
mod evals;
mod flow;
mod groups;
mod hooks;
mod network;
mod proposal;
mod quick;
mod search;
mod shortcuts;
mod sites;
mod startup;
mod survey;
mod trial;
mod tunables;
mod weights;

use std::io::Write as _;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::account::Cause;
pub use self::add_network::{NetworkSetup, add_network, ensure_network_can_pay};
use self::candidates::Candidate;
use self::flow::Flow;
pub use self::proposal::Proposal;
pub use self::startup::Given;
use self::startup::find_commands;
use self::survey::Survey;
use self::weights::{judge, start_trial};
use super::config::{CONFIG_FILE, Config};
use super::numbers::Files;
use super::{Builder, Project};
use crate::formats::code::Kind;
use crate::games;
use crate::io::interrupt::Interrupted;

/// An author who has declared so many tunables has chosen what to tune.
const TUNABLES_OF_A_SCHEME: usize = 3;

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
    Ok(Proposal {
        file,
        build: config.build,
        engine: config.engine,
        eval: config.eval,
        tuning_flag: config.tuning_flag,
        ..proposal
    })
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
    let first = Builder::new(&project, &config, 1);
    first.with(|scratch| {
        scratch.build_to_play(&Files::new())?;
        if config.engine.is_some() {
            proposal.notes.extend(games::habits(&scratch.program()?));
        }
        Ok(())
    })?;
    let mut declared = tunables::find(&flow, &first)?;
    proposal.notes.extend(declared.note.take());
    proposal.network = network::find(&survey, &first)?;
    let (found, mut config) = match proposal.network {
        Some(_) => (None, config),
        None => first.with(|scratch| {
            scratch.build_to_play(&Files::new())?;
            Ok((evals::find(scratch, &survey, &flow, &functions, &programs)?, scratch.config.clone()))
        })?,
    };
    drop(first);
    let (builder, all) = (Builder::new(&project, &config, threads), Candidate::all_in(&flow));
    let mut verdicts: Vec<_> = all.iter().map(|it| (it, Some(Cause::Unreached))).collect();
    if let Some(found) = &found {
        log::info!("Eval: {}", describe_eval(&config));
        functions = found.function.map_or_else(|| flow.likeliest_of(&functions), |hooked| vec![hooked]);
        let trial = start_trial(&flow, &builder, found.queen, &mut proposal.notes)?;
        verdicts = judge(&trial, &all, &functions)?;
    } else if proposal.network.is_none() {
        proposal.blank_hook = Some(hooks::blank(&survey, &flow));
    }

    // A tunable that is a weight is left to the fit.
    let mut declared_search = Vec::new();
    verdicts.retain(|(candidate, cause)| {
        let is_its = |it: &mut (&_, _)| std::ptr::eq(it.0, candidate.definition);
        let own = declared.all.extract_if(.., is_its).next().filter(|_| cause.is_some());
        let Some((_, constant)) = own else { return true };
        proposal.causes.add(Cause::Structure, candidate.len() - 1, String::new);
        declared_search.push(constant);
        false
    });
    let others =
        verdicts.iter().filter(|it| matches!(it.1, Some(Cause::Unreached | Cause::Compared | Cause::Idle)));
    let suspects = search::candidates(&flow, &functions, others.map(|it| it.0));
    let mut in_use = search::InUse::default();
    if declared_search.len() >= TUNABLES_OF_A_SCHEME {
        in_use.caveat = Some("it declares its own tunables, so its other search constants were not tried");
    } else if config.engine.is_some() && !suspects.is_empty() {
        let cache = project.probe_cache(&builder.fingerprint(&Files::new())?)?;
        in_use = search::those_in_use(&flow, &builder, &cache, &suspects)?;
    }
    proposal.notes.extend(in_use.caveat.map(str::to_owned));
    config.tuning_flag = declared.flag.filter(|_| !declared_search.is_empty());
    proposal.search = declared_search;
    verdicts.sort_by_key(|(it, _)| (it.file, it.definition.value_at));
    for (candidate, cause) in verdicts {
        match cause {
            _ if let Some(constants) = in_use.constants.remove(&candidate.spec) => {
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
