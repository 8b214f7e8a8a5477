//! A trained model as the file that its engine reads, and how that file does without games.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use temper_params::network::Network;
use temper_params::{EvalChoice, ParamSet};

use super::model::{Model, Target};
use super::options::LossOptions;
use super::outside::{Baseline, Outside, evals_of};
use super::sample::Sample;
use super::validate::{Export, Validation, by_network, by_set};
use crate::io::atomic;
use crate::subject::Version;

const NETWORK_FILE: &str = "network.nnue";

pub struct Candidate {
    /// The version that plays it.
    pub version: Version,
    pub file: PathBuf,
    pub validation: Validation,
    /// How near the evals of another engine, once built, are to ours.
    pub proof: Option<String>,
}

pub struct Trained<'a> {
    pub model: &'a mut Model,
    pub loss: &'a LossOptions,
    /// Some of those that it was trained on.
    pub samples: &'a [Sample],
    pub held_out: &'a [Sample],
}

impl Trained<'_> {
    pub fn for_temper(self, old: &ParamSet, run: &Path) -> Result<Candidate> {
        let Self { model, loss, samples, held_out } = self;
        let file = run.join(NETWORK_FILE);
        atomic::write(&file, model.export().to_bytes())?;
        let network = Arc::new(Network::read(&file)?);
        let export = Export::check(samples, model, by_network(samples, &network), loss);
        let validation =
            Validation::new(held_out, &by_set(held_out, old), &by_network(held_out, &network), loss, export);
        let mut new = old.clone();
        new.choice = EvalChoice::of(Some(network));
        Ok(Candidate { version: new.into(), file, validation, proof: None })
    }

    /// It fails if the built engine does not evaluate with the network as we do.
    pub fn for_outside(self, engine: &Outside, run: &Path) -> Result<Candidate> {
        let Self { model, loss, samples, held_out } = self;
        let target: Target = model.target.clone().context("the checkpoint is of another engine")?;
        let (new, file) =
            (engine.source.with_network(&target.layout, &model.export())?, engine.file_in(run)?);
        atomic::write(&file, new.network_bytes()?)?;
        let read = new.read_network()?;
        let network = read.weights.context("every weight of the network is zero")?;
        let in_centipawns =
            |evals: Vec<f32>| evals.into_iter().map(|eval| eval / target.unit()).collect::<Vec<_>>();
        let by_file = |samples: &[Sample]| in_centipawns(evals_of(&read.layout, &network, samples));
        let export = Export::check(samples, model, by_file(samples), loss);
        let Baseline { samples: held_out, evals } = engine.baseline(held_out)?;
        let validation = Validation::new(&held_out, &in_centipawns(evals), &by_file(&held_out), loss, export);
        let proof = Some(new.prove_network(engine.builder)?.to_string());
        Ok(Candidate { version: new.into(), file, validation, proof })
    }
}
