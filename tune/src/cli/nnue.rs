//! `tune nnue`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum, value_parser};
use temper_params::network::{
    Architecture, KING_SQUARES, MAX_OUTPUT_BUCKETS, MAX_SIMPLE_WIDTH, MAX_WIDTH, Shape, WIDTH_STEP,
};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::data::InputFlags;
use super::game_flags::GameFlags;
use super::gate_flags::GateFlags;
use super::numbers::{fraction, number, scale, share};
use super::value_enum::value_enum;
use crate::games::Backend;
use crate::gate::{Ladder, Policy, Test, clock_of, shortest_clock};
use crate::io::lasting_path;
use crate::nnue::options::{DataOptions, Freeze, Growth, Layer, LossOptions, Start, Training, WantedShape};
use crate::nnue::run::{Nnue, Settings, Stored};
use crate::nnue::start;
use crate::nnue::trained_start::Chosen;
use crate::run::Run;
use crate::subject::{PlayerSpec, Snapshot};

const DEFAULT_EPOCHS: u32 = 4;
const DEFAULT_THREAT_EPOCHS: u32 = 2;
const MAX_EPOCHS: i64 = 10_000;
const MAX_BATCH: i64 = 1 << 20;
const EXAMPLES: &str = "\
Examples:
  tune nnue --data selfplay.epd.zst --teach 50000000       Train, and promote the network if it wins
  tune nnue --data more.epd.zst --start current --tc 4+0.04
  tune nnue --data lichess_db_eval.jsonl.zst --sample 0.1 --width 512 --no-promote
  tune nnue --data selfplay.epd.zst --architecture simple  A network that other engines can load
  tune nnue --data selfplay.epd.zst --architecture halfka --threats
  tune nnue --data quiet.epd --teacher temper --epochs 200  In the folder of your engine, after tune init --network
  tune nnue --resume runs/nnue-0001 --epochs 10";

#[derive(Clone, Copy, ValueEnum)]
enum ArchitectureName {
    /// One hidden layer, over a board that is mirrored by the king's side
    Mirrored,
    /// bullet's plain network, which `tune params export --format bullet` writes
    Simple,
    /// Inputs for every square of the king, and layer stacks
    Halfka,
}

#[derive(Clone, Copy, ValueEnum)]
enum TeacherName {
    Temper,
}

value_enum!(Layer { Hidden "hidden", Output "output" });

/// Train a network, and make it the default if it wins
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("source").required(true).args(["data", "resume"])))]
#[command(mut_arg("no_write", |flag| flag.visible_alias("no-promote")))]
#[command(mut_arg("skip_games", |flag| {
    flag.visible_alias("promote-without-games").conflicts_with_all(["opponent", "opponent_games"])
}))]
pub struct NnueArgs {
    /// Positions with scores, results or both; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Continue the run in this folder; --epochs may raise its budget
    #[arg(long, value_name = "RUN", conflicts_with_all = ["DataFlags", "ShapeFlags", "TrainingFlags", "InputFlags", "seed"])]
    resume: Option<PathBuf>,
    /// Passes over the data before the finish [default: 4, to refine a well-trained start 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MAX_EPOCHS))]
    epochs: Option<u32>,
    #[command(flatten)]
    selection: DataFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    ladder: LadderFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
struct DataFlags {
    /// Train on this share of the positions
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0, value_parser = share)]
    sample: f64,
    /// The share of games to hold out
    #[arg(long, value_name = "FRACTION", default_value_t = DataOptions::USUAL_VALIDATION, value_parser = fraction)]
    validation: f64,
    /// Hold out these files instead
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "validation")]
    validation_data: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
struct ShapeFlags {
    /// material, current, a network file, or a run for its checkpoint [default: material, or another engine's own network]
    #[arg(long, value_name = "FROM")]
    start: Option<PathBuf>,
    /// The design of the network [default: mirrored]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    architecture: Option<ArchitectureName>,
    /// Add inputs for what is attacked, to a new network or to a mirrored --start; not for simple
    #[arg(long)]
    threats: bool,
    /// Hidden units for each side; more than --start has adds new ones [default: 256, for halfka 1024, for another engine what suits its speed and the data]
    #[arg(long, value_name = "N", value_parser = width)]
    width: Option<usize>,
    /// For mirrored: sets of input weights, chosen by the king's square; a --start with one set is copied to each [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=KING_SQUARES as i64))]
    king_buckets: Option<u8>,
    /// Sets of output weights, chosen by the number of pieces [default: 4, for simple 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_OUTPUT_BUCKETS as i64))]
    output_buckets: Option<u8>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
struct TrainingFlags {
    /// First learn the hand-written eval, on this many positions made from the data by random moves
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u64).range(..1 << 48))]
    teach: u64,
    /// Learn the eval of Temper's network in place of the data's labels, on fresh positions near the data's in every pass
    #[arg(long, value_name = "WHO", ignore_case = true, conflicts_with = "teach")]
    teacher: Option<TeacherName>,
    /// For halfka: first passes that train only the piece-square outputs [default: 1 from material, else 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MAX_EPOCHS))]
    psqt_epochs: Option<u32>,
    /// For halfka: then passes that train only the layer stacks [default: 1 from material, else 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MAX_EPOCHS))]
    stack_epochs: Option<u32>,
    /// For halfka with --threats: passes after --epochs, in which the threats learn too [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=MAX_EPOCHS))]
    threat_epochs: Option<u32>,
    /// Further passes, in which the rate falls to zero and the weights get rounded
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=MAX_EPOCHS))]
    finish_epochs: u32,
    /// Positions in a step [default: 2048, to refine a well-trained start 8192, for halfka 16384]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_BATCH))]
    batch: Option<u32>,
    /// AdamW's learning rate [default: 0.001, less the more data the start has learnt from]
    #[arg(long, value_name = "R", value_parser = share)]
    rate: Option<f64>,
    /// The factor on the rate after each epoch
    #[arg(long, value_name = "F", default_value_t = 1.0, value_parser = share)]
    rate_decay: f64,
    /// AdamW's weight decay [default: 0.01, to refine a well-trained start 0.2]
    #[arg(long, value_name = "D", value_parser = share)]
    weight_decay: Option<f64>,
    /// The same kind of pull between the weights of a piece on neighbouring squares, for scarce data; not for halfka
    #[arg(long, value_name = "S", default_value_t = 0.0, value_parser = smoothing)]
    smoothing: f64,
    /// Hold a layer, hidden or output, during the first epochs
    #[arg(long, value_name = "LAYER:EPOCHS", num_args = 1.., value_parser = freeze)]
    freeze: Vec<Freeze>,
    /// The eval that predicts a score of 73%
    #[arg(long, value_name = "CP", default_value_t = Training::USUAL_SCALE, value_parser = scale)]
    scale: f64,
    /// The game result's share of each label; the rest comes from the search score
    #[arg(long, value_name = "W", default_value_t = Training::USUAL_RESULT_WEIGHT, value_parser = share)]
    result_weight: f64,
    /// The weight of a Huber loss on centipawns
    #[arg(long, value_name = "W", default_value_t = 0.0, value_parser = share)]
    huber: f64,
    /// Let decisive positions count up to half as much again
    #[arg(long)]
    bucket_weighting: bool,
    /// Fit the scale of the output after training
    #[arg(long)]
    calibrate_output: bool,
}

#[derive(Args)]
#[command(next_help_heading = "The gate")]
struct LadderFlags {
    /// A ladder: the network is not promoted if it scores clearly worse against these players than the eval in use
    #[arg(long, value_name = "PLAYER", num_args = 1..)]
    opponent: Vec<PlayerSpec>,
    /// The games of either eval against each of them [default: 200, or --verify-games if that is less]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..))]
    opponent_games: Option<u64>,
}

fn width(text: &str) -> Result<usize, String> {
    let fits =
        |width: f64| (1.0..=MAX_SIMPLE_WIDTH as f64).contains(&width) && width % WIDTH_STEP as f64 == 0.0;
    number(
        text,
        fits,
        &format!("that is a multiple of {WIDTH_STEP}, up to {MAX_WIDTH} or for simple {MAX_SIMPLE_WIDTH}"),
    )
    .map(|width| width as usize)
}

fn smoothing(text: &str) -> Result<f64, String> {
    number(text, |number| (0.0..=100.0).contains(&number), "from 0 to 100")
}

fn freeze(text: &str) -> Result<Freeze, &'static str> {
    let parse = |(layer, epochs): (&str, &str)| {
        Some(Freeze { layer: Layer::from_str(layer, true).ok()?, epochs: epochs.parse().ok()? })
    };
    text.split_once(':').and_then(parse).ok_or("expected hidden:N or output:N")
}

impl NnueArgs {
    pub fn run(self) -> Result<()> {
        self.common.start_rayon()?;
        let backend = self.cluster.backend(&self.common)?;
        let runs = self.common.runs_dir()?;
        let mut run = match &self.resume {
            Some(path) => Run::resume(path, |run, mut stored: Stored, _| {
                self.amend(&mut stored.settings)?;
                Nnue::resumed(run, stored, &backend)
            })?,
            None => Run::load(&runs, || self.method(&runs, &backend))?,
        };
        let summary = run.complete()?;
        self.common.print(&summary, &summary.text())
    }

    fn amend(&self, settings: &mut Settings) -> Result<()> {
        self.common.ensure_params_kept(Some(&settings.subject))?;
        let epochs = &mut settings.training.epochs;
        if self.epochs.is_some_and(|wanted| wanted < *epochs) {
            return Err(usage(format!("--epochs can only be raised, and the run has {epochs}")));
        }
        *epochs = self.epochs.unwrap_or(*epochs);
        settings.gate = self.policy(Some(settings.gate.clone()))?;
        Ok(())
    }

    /// A training costs hours, so its test is that of `--verify` unless `--confirm-games` or `--force` is typed.
    fn policy(&self, stored: Option<Policy>) -> Result<Policy> {
        let mut policy = match stored {
            Some(stored) => self.gate.applied_to(stored, &self.game)?,
            None => self.gate.policy(&self.game, &self.common)?,
        };
        if self.resume.is_none() && !self.gate.asks_for_games() && !self.gate.force {
            policy.test.bounds = Some(Test::DEFAULT_VERIFY_BOUNDS);
        }
        policy.skip_games &= self.gate.skip_games || !(self.game.given() || self.ladder.is_given());
        policy.ladder = self.ladder.applied_to(policy.ladder.take(), &policy.test)?;
        Ok(policy)
    }

    fn method<'a>(&self, runs: &Path, backend: &'a Backend) -> Result<Nnue<'a>> {
        let ((start, shape), seed) = (self.shape.wanted()?, self.common.seed_or_fixed());
        let lasting =
            |paths: &[PathBuf]| paths.iter().map(|path| lasting_path(path)).collect::<Result<_, _>>();
        let data = DataOptions {
            files: lasting(&self.data)?,
            validation_files: lasting(&self.selection.validation_data)?,
            read: self.input.options(),
            validation: self.selection.validation,
            sample: self.selection.sample,
            seed,
        };
        let (subject, gate) = (self.common.subject()?, self.policy(None)?);
        let snapshot = Snapshot::take(&subject, backend.local_threads)?;
        if self.training.teach > 0 && snapshot.source().is_some() {
            return Err(usage(
                "--teach is for Temper's own network\n  another engine can learn from it with --teacher temper",
            ));
        }
        let start = if self.shape.start.is_some() { start } else { start::usual(&snapshot.old)? };
        let model = start::model(&start, shape, &snapshot.old, seed)?;
        let training = self.training.of(&model.shape, &start, self.epochs.unwrap_or(DEFAULT_EPOCHS), seed)?;
        let chosen = Chosen {
            rate: self.training.rate.is_some(),
            epochs: self.epochs.is_some(),
            batch: self.training.batch.is_some(),
            weight_decay: self.training.weight_decay.is_some(),
            refines: None,
        };
        let settings = Settings { subject, data, start, shape, training, chosen, gate };
        Nnue::new(settings, snapshot, model, runs, backend)
    }
}

impl LadderFlags {
    fn is_given(&self) -> bool {
        !self.opponent.is_empty() || self.opponent_games.is_some()
    }

    fn applied_to(&self, stored: Option<Ladder>, test: &Test) -> Result<Option<Ladder>> {
        if self.opponent.is_empty() {
            if self.opponent_games.is_some() && stored.is_none() {
                return Err(usage("--opponent-games is for --opponent"));
            }
            return Ok(
                stored.map(|stored| Ladder { games: self.opponent_games.unwrap_or(stored.games), ..stored })
            );
        }
        let checked = |spec: &PlayerSpec| {
            let mut opponent = spec.resolve(test.limit.unwrap_or(clock_of(1)))?;
            if spec.limit.or(test.limit).is_none() {
                opponent.limit = shortest_clock(&opponent);
            }
            opponent.check_under(&test.rules, false).map(|_| opponent)
        };
        let games = self.opponent_games.unwrap_or(Ladder::DEFAULT_GAMES.min(test.cap()));
        Ok(Some(Ladder { opponents: self.opponent.iter().map(checked).collect::<Result<_>>()?, games }))
    }
}

impl ShapeFlags {
    fn wanted(&self) -> Result<(Start, WantedShape)> {
        let start = match &self.start {
            Some(word) if word == "current" => Start::Current,
            Some(path) if path != "material" => Start::Path(std::path::absolute(path)?),
            _ => Start::Material,
        };
        let wanted = WantedShape {
            architecture: self.architecture.map(|name| match name {
                ArchitectureName::Mirrored => Architecture::Mirrored,
                ArchitectureName::Simple => Architecture::Simple,
                ArchitectureName::Halfka => Architecture::HalfKa,
            }),
            threats: self.threats,
            king_buckets: self.king_buckets.map(usize::from),
            width: self.width,
            output_buckets: self.output_buckets.map(usize::from),
        };
        if start == Start::Material {
            let shape = start::shape(wanted).map_err(|error| usage(error.to_string()))?;
            if wanted.threats && !shape.threats {
                return Err(usage("--threats is not for --architecture simple"));
            }
            if !wanted.admits(&shape) {
                return Err(usage(format!("the architecture sets these buckets itself: {shape}")));
            }
        }
        Ok((start, wanted))
    }
}

impl TrainingFlags {
    fn of(&self, shape: &Shape, start: &Start, epochs: u32, seed: u64) -> Result<Training> {
        let stage = |typed: Option<u32>, exists: bool, default: u32, flag: &str| match typed {
            Some(1..) if !exists => Err(usage(format!("{flag} trains a part that the shape {shape} lacks"))),
            _ => Ok(typed.unwrap_or(if exists { default } else { 0 })),
        };
        let (has_stacks, first_passes) = (shape.has_stacks(), u32::from(*start == Start::Material));
        if has_stacks && self.smoothing > 0.0 {
            return Err(usage("--smoothing is not for halfka"));
        }
        Ok(Training {
            teach: self.teach,
            copies_temper: self.teacher.is_some(),
            piece_square_epochs: stage(self.psqt_epochs, has_stacks, first_passes, "--psqt-epochs")?,
            stack_epochs: stage(self.stack_epochs, has_stacks, first_passes, "--stack-epochs")?,
            epochs,
            threat_epochs: stage(
                self.threat_epochs,
                has_stacks && shape.threats,
                DEFAULT_THREAT_EPOCHS,
                "--threat-epochs",
            )?,
            finish_epochs: self.finish_epochs,
            calibrate_output: self.calibrate_output,
            batch: self.batch.map_or(Training::usual_batch(shape), |batch| batch as usize),
            rate: self.rate.unwrap_or(Training::USUAL_RATE) as f32,
            growth: Growth::NONE,
            rate_decay: self.rate_decay as f32,
            weight_decay: self.weight_decay.unwrap_or(Training::USUAL_WEIGHT_DECAY) as f32,
            smoothing: self.smoothing as f32,
            freeze: self.freeze.clone(),
            loss: LossOptions {
                scale: self.scale as f32,
                result_weight: self.result_weight as f32,
                huber_weight: self.huber as f32,
                bucket_weighting: self.bucket_weighting,
            },
            seed,
        })
    }
}
