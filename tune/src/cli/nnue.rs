//! `tune nnue`

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum, value_parser};
use temper_params::network::{KING_SQUARES, MAX_OUTPUT_BUCKETS, MAX_WIDTH, WIDTH_STEP};

use super::cluster::ClusterFlags;
use super::common::{CommonFlags, usage};
use super::data::InputFlags;
use super::game_flags::GameFlags;
use super::numbers::{fraction, number, scale, share};
use super::value_enum::value_enum;
use super::verify::VerifyFlags;
use crate::io::lasting_path;
use crate::nnue::options::{DataOptions, Freeze, Layer, LossOptions, Start, Training, WantedShape};
use crate::nnue::run::{Nnue, Promotion, Settings, Stored};
use crate::project::{ParamsHome, PlayerSpec, WritePolicy};
use crate::run::Run;

const DEFAULT_EPOCHS: u32 = 4;
const MAX_EPOCHS: i64 = 10_000;
const MAX_BATCH: i64 = 1 << 20;
const EXAMPLES: &str = "\
Examples:
  tune nnue --data selfplay.epd.zst --teach 50000000       Train, and promote the network if it wins
  tune nnue --data more.epd.zst --start current --tc 4+0.04
  tune nnue --data lichess_db_eval.jsonl.zst --sample 0.1 --width 512 --no-promote
  tune nnue --resume runs/nnue-0001 --epochs 10";

value_enum!(Layer { Hidden "hidden", Output "output" });

/// Train a network, and make it the default if it wins
#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("source").required(true).args(["data", "resume"])))]
pub struct NnueArgs {
    /// Positions with scores, results or both; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Continue the run in this folder; --epochs may raise its budget
    #[arg(long, value_name = "RUN", conflicts_with_all = ["DataFlags", "ShapeFlags", "TrainingFlags", "InputFlags", "seed"])]
    resume: Option<PathBuf>,
    /// Passes over the data before the finish [default: 4]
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
    promotion: PromotionFlags,
    #[command(flatten)]
    verify: VerifyFlags,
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
    #[arg(long, value_name = "FRACTION", default_value_t = 0.02, value_parser = fraction)]
    validation: f64,
    /// Hold out these files instead
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "validation")]
    validation_data: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Network")]
struct ShapeFlags {
    /// material, current, a network file, or a run for its checkpoint
    #[arg(long, value_name = "FROM", default_value = "material")]
    start: PathBuf,
    /// Hidden units for each side [default: 256]
    #[arg(long, value_name = "N", value_parser = width)]
    width: Option<usize>,
    /// Sets of input weights, chosen by the king's square [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=KING_SQUARES as i64))]
    king_buckets: Option<u8>,
    /// Sets of output weights, chosen by the number of pieces [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=MAX_OUTPUT_BUCKETS as i64))]
    output_buckets: Option<u8>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
struct TrainingFlags {
    /// First learn the hand-written eval, on this many positions made from the data by random moves
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u64).range(..1 << 48))]
    teach: u64,
    /// Further passes, in which the rate falls to zero and the weights get rounded
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u32).range(1..=MAX_EPOCHS))]
    finish_epochs: u32,
    /// Positions in a step
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = value_parser!(u32).range(1..=MAX_BATCH))]
    batch: u32,
    /// AdamW's learning rate
    #[arg(long, value_name = "R", default_value_t = 0.001, value_parser = share)]
    rate: f64,
    /// The factor on the rate after each epoch
    #[arg(long, value_name = "F", default_value_t = 1.0, value_parser = share)]
    rate_decay: f64,
    /// AdamW's weight decay
    #[arg(long, value_name = "D", default_value_t = 0.01, value_parser = share)]
    weight_decay: f64,
    /// Hold a layer, hidden or output, during the first epochs
    #[arg(long, value_name = "LAYER:EPOCHS", num_args = 1.., value_parser = freeze)]
    freeze: Vec<Freeze>,
    /// The eval that predicts a score of 73%
    #[arg(long, value_name = "CP", default_value_t = 250.0, value_parser = scale)]
    scale: f64,
    /// The game result's share of each label; the rest comes from the search score
    #[arg(long, value_name = "W", default_value_t = 0.05, value_parser = share)]
    result_weight: f64,
    /// The weight of a Huber loss on centipawns
    #[arg(long, value_name = "W", default_value_t = 0.0, value_parser = share)]
    huber: f64,
}

#[derive(Args)]
#[command(next_help_heading = "Promotion")]
struct PromotionFlags {
    /// Leave the network in the run folder
    #[arg(long, visible_alias = "no-write", conflicts_with_all = ["force", "promote_without_games"])]
    no_promote: bool,
    /// Play no games, and so don't promote
    #[arg(long, conflicts_with_all = ["verify", "verify_games", "opponent"])]
    skip_games: bool,
    /// Play no games, and promote on validation alone
    #[arg(long, conflicts_with_all = ["verify", "verify_games", "opponent"])]
    promote_without_games: bool,
    /// Promote despite failed checks
    #[arg(long)]
    force: bool,
    /// Also require the same SPRT against this player
    #[arg(long, value_name = "PLAYER")]
    opponent: Option<PlayerSpec>,
}

fn width(text: &str) -> Result<usize, String> {
    let fits = |width: f64| (1.0..=MAX_WIDTH as f64).contains(&width) && width % WIDTH_STEP as f64 == 0.0;
    number(text, fits, &format!("up to {MAX_WIDTH} that is a multiple of {WIDTH_STEP}"))
        .map(|width| width as usize)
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
            None => Run::load(&runs, || Nnue::new(self.settings()?, &runs, &backend))?,
        };
        let summary = run.complete()?;
        self.common.print(&summary, &summary.text())
    }

    fn amend(&self, settings: &mut Settings) -> Result<()> {
        ParamsHome::ensure_kept(Some(&settings.home), self.common.typed_home()?.as_ref())?;
        let epochs = &mut settings.training.epochs;
        if self.epochs.is_some_and(|wanted| wanted < *epochs) {
            return Err(usage(format!("--epochs can only be raised, and the run has {epochs}")));
        }
        *epochs = self.epochs.unwrap_or(*epochs);
        settings.promotion = self.promotion(Some(&settings.promotion))?;
        Ok(())
    }

    /// What is typed replaces what a resumed run has stored.
    fn promotion(&self, stored: Option<&Promotion>) -> Result<Promotion> {
        let flags = &self.promotion;
        let asks_games =
            self.verify != VerifyFlags::default() || self.game.given() || flags.opponent.is_some();
        let kept = stored.filter(|_| !asks_games);
        let skips = flags.skip_games || flags.promote_without_games;
        let verify = match kept {
            _ if skips => self.verify.trial(&self.game, &self.common, None)?,
            Some(kept) => kept.verify.clone(),
            None => {
                let stored = stored.and_then(|stored| stored.verify.clone());
                self.verify.always(stored.as_ref()).trial(&self.game, &self.common, stored)?
            }
        };
        let opponent = match (&flags.opponent, &verify) {
            (Some(spec), Some(verify)) => {
                let opponent = spec.resolve(verify.conditions.limit)?;
                opponent.check_under(&verify.conditions.rules, false)?;
                Some(opponent)
            }
            _ => stored.and_then(|stored| stored.opponent.clone()),
        };
        let typed = WritePolicy { no_write: flags.no_promote, force: flags.force };
        let keeps_policy = typed == WritePolicy::default() && !flags.promote_without_games;
        Ok(Promotion {
            write: stored.filter(|_| keeps_policy).map_or(typed, |stored| stored.write),
            without_games: flags.promote_without_games
                || !skips && kept.is_some_and(|kept| kept.without_games),
            verify,
            opponent,
        })
    }

    fn settings(&self) -> Result<Settings> {
        let (shape, flags, seed) = (&self.shape, &self.training, self.common.seed_or_fixed());
        let lasting =
            |paths: &[PathBuf]| paths.iter().map(|path| lasting_path(path)).collect::<Result<_, _>>();
        Ok(Settings {
            home: self.common.params_home()?,
            data: DataOptions {
                files: lasting(&self.data)?,
                validation_files: lasting(&self.selection.validation_data)?,
                read: self.input.options(),
                validation: self.selection.validation,
                sample: self.selection.sample,
                seed,
            },
            start: match shape.start.to_str() {
                Some("material") => Start::Material,
                Some("current") => Start::Current,
                _ => Start::Path(shape.start.clone()),
            },
            shape: WantedShape {
                king_buckets: shape.king_buckets.map(usize::from),
                width: shape.width,
                output_buckets: shape.output_buckets.map(usize::from),
            },
            training: Training {
                teach: flags.teach,
                epochs: self.epochs.unwrap_or(DEFAULT_EPOCHS),
                finish_epochs: flags.finish_epochs,
                batch: flags.batch as usize,
                rate: flags.rate as f32,
                rate_decay: flags.rate_decay as f32,
                weight_decay: flags.weight_decay as f32,
                freeze: flags.freeze.clone(),
                loss: LossOptions {
                    scale: flags.scale as f32,
                    result_weight: flags.result_weight as f32,
                    huber_weight: flags.huber as f32,
                },
                seed,
            },
            promotion: self.promotion(None)?,
        })
    }
}
