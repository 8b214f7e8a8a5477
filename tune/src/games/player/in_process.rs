//! Our own engine as a player, with no process between.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use temper_engine::internal::{Engine, Limits, Outcome, Tunable};
use temper_params::ParamSet;

use crate::games::cancel::Cancel;
use crate::games::referee::{
    Fault, GameEnd, Limit, LimitParts, PlayedMove, RunningEngine, Score, Turn, Value,
};
use crate::games::uci::{EngineInfo, OptionKind, UciOption};

const HASH: &str = "Hash";
/// Accepted so that one list of options serves a folder and a program alike.
const THREADS: &str = "Threads";
const DEFAULT_HASH_MB: u64 = 16;
const MAX_HASH_MB: i64 = 16_384;
/// A megabyte holds several searches of this size, and a small table is cheap to clear and stays in cache.
const NODES_PER_HASH_MB: u64 = 10_000;
/// A soft limit turns hard at this multiple, in case one iteration explodes.
const HARD_NODES_FACTOR: u64 = 100;

pub struct InProcess {
    engine: Engine,
    params: ParamSet,
    /// The values of the last job.
    values: Vec<(String, Value)>,
    cancel: Cancel,
}

/// Whether `name` is an option of the player, rather than a parameter.
pub fn is_player_option(name: &str) -> bool {
    [HASH, THREADS].iter().any(|option| option.eq_ignore_ascii_case(name))
}

/// Checks the player's options. Its parameters are listed as spin options.
pub fn check(params: &ParamSet, given: &[(String, String)], limit: Limit) -> Result<EngineInfo> {
    let spin = |name: &str, default, min, max| UciOption {
        name: name.into(),
        kind: OptionKind::Spin { default, min, max },
    };
    let mut options =
        vec![spin(HASH, hash_megabytes(given, limit) as i64, 1, MAX_HASH_MB), spin(THREADS, 1, 1, 1)];
    options.extend(
        params.elements().iter().map(|it| spin(&it.name, it.value.into(), it.min.into(), it.max.into())),
    );
    let info = EngineInfo { name: "Temper in process".into(), options };
    given.iter().try_for_each(|(name, value)| info.check_value(name, value))?;
    Ok(info)
}

fn hash_megabytes(options: &[(String, String)], limit: Limit) -> usize {
    let given = options.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(HASH));
    let fitting = limit
        .parts()
        .nodes
        .map_or(DEFAULT_HASH_MB, |nodes| nodes.div_ceil(NODES_PER_HASH_MB).clamp(1, DEFAULT_HASH_MB));
    given.and_then(|(_, value)| value.parse().ok()).unwrap_or(fitting as usize)
}

impl InProcess {
    pub fn new(params: &ParamSet, options: &[(String, String)], limit: Limit, cancel: &Cancel) -> Self {
        let engine = Engine::new(params, hash_megabytes(options, limit));
        Self { engine, params: params.clone(), values: Vec::new(), cancel: cancel.clone() }
    }

    fn with_values(&self, values: &[(String, Value)]) -> Result<ParamSet> {
        let mut params = self.params.clone();
        for (name, value) in values {
            let Value::Int(value) = *value else { bail!("{name} takes whole numbers, not {value}") };
            params
                .set(name, value.try_into().with_context(|| format!("{value} is too large for {name}"))?)?;
        }
        Ok(params)
    }
}

impl RunningEngine for InProcess {
    fn new_game(&mut self, values: &[(String, Value)], _chess960: bool) -> Result<()> {
        if values != self.values {
            self.engine.set_params(Tunable::new(&self.with_values(values)?));
            self.values = values.to_vec();
        }
        self.engine.clear();
        Ok(())
    }

    fn think(&mut self, turn: &Turn) -> Result<PlayedMove, Fault> {
        let (started, patience, cancel) = (Instant::now(), turn.clock.patience(), self.cancel.clone());
        // Of the limits, only a depth can take for ever.
        let is_depth = matches!(turn.clock.limit, Limit::Depth(_));
        let timed_out = move || is_depth && started.elapsed() > patience;
        let outcome =
            self.engine.search_unless(turn.game, &limits(turn), move || cancel.is_set() || timed_out());
        let Outcome { best_move, score, depth, nodes, .. } = outcome;
        if timed_out() {
            return Err(Fault::new(
                GameEnd::Hang,
                format!("gave no answer in {:.1} s", patience.as_secs_f64()),
            ));
        }
        Ok(PlayedMove {
            uci: best_move.map(|mv| mv.text(turn.opening.chess960)).unwrap_or_default(),
            score: score.mate_in_moves().map(Score::Mate).or(score.centipawns().map(Score::Centipawns)),
            depth: depth.unsigned_abs(),
            nodes,
            micros: started.elapsed().as_micros() as u64,
            is_random: false,
        })
    }
}

fn limits(turn: &Turn) -> Limits {
    let LimitParts { nodes, depth, move_time, .. } = turn.clock.limit.parts();
    let soft_nodes = nodes.filter(|_| matches!(turn.clock.limit, Limit::SoftNodes(_)));
    Limits {
        nodes: soft_nodes.map(|nodes| nodes.saturating_mul(HARD_NODES_FACTOR)).or(nodes),
        soft_nodes,
        depth: depth.map(u32::cast_signed),
        move_time: move_time.map(Duration::from_millis),
        clock: turn.clock.reading(),
        ..Limits::default()
    }
}
