//! How a round spends its seconds: the amounts and the limits, from the speed that is measured just then.

use anyhow::Result;

use super::round::{Data, Games, Labels, Round, Sources, Work};
use super::settings::{Settings, Stage, Teaching};
use crate::games::{Backend, Limit, Player};
use crate::gate::{playable_clock, tuning_clock, with_small_hash};
use crate::matches::Pace;
use crate::nnue::trained_start::is_refining;
use crate::subject::Subject;
use crate::texel::effort::{FIT_SECONDS_PER_POSITION, cost_of_all_games};

/// The name of the best version so far, unless it is named after its folder.
pub const NAME: &str = "Temper";
/// The limit that a run's speed is measured at.
pub const REFERENCE_NODES: u64 = 1000;
const FEWEST_NODES: f64 = 50.0;
/// A search with little pruning needs about so many to see the reply to each move. A network that learns from searches
/// of one ply is worse than the eval that played them.
const FEWEST_NODES_OF_A_PLAIN_SEARCH: u64 = 600;
/// The nodes of a move grow with this power of a round's work. The rest of the work goes into more games.
const NODES_POWER: f64 = 0.4;
/// A deeper search is taken if a move then costs at most this many times as much.
const ALMOST_FREE: f64 = 1.7;
/// Games and nodes that are in good balance, for each use.
const USUAL_DATA: [f64; 2] = [10_000.0, 200.0];
const USUAL_CONFIRMATION: [f64; 2] = [1000.0, 1500.0];
/// A round of SPSA with time for more games than these also lengthens its clock.
const USUAL_SPSA_GAMES: f64 = 8000.0;

/// This share of a round goes to the games that choose and confirm its result.
const CONFIRMING_SHARE: f64 = 0.25;
const FEWEST_CONFIRMING_GAMES: u64 = 20;
/// Labels for each new position. Another engine's are worth more, since it knows what the games cannot teach.
const OWN_LABELS: f64 = 0.2;
const OTHER_LABELS: f64 = 1.0;
const FEWEST_TEACHER_NODES: u64 = 300;
/// Earlier games are fitted too, up to this many times the new ones.
const REUSE: f64 = 1.0;
/// The scores of a version that is further behind the best would mislead.
const STALE_ELO: f64 = 150.0;
/// More would strain the memory, and tell a hand-written eval nothing new.
const MOST_FITTED_POSITIONS: f64 = 4e6;
const FEWEST_POSITIONS: f64 = 1000.0;
/// A training holds out whole games by chance, and needs at least one.
const FEWEST_TRAINING_POSITIONS: f64 = 10_000.0;
/// On one thread, until a round has measured it.
const TRAINING_SECONDS_PER_POSITION: f64 = 3e-6;
const TRAINING_SHARE: f64 = 0.2;
const EPOCHS: (f64, f64) = (2.0, 20.0);
/// Temper's network is short of positions rather than of depth, so its games get no deeper than this while the disk has room.
const MOST_NODES_FOR_TEMPERS_NETWORK: u64 = 250;
/// Another engine gives positions so slowly that the time is better spent on its games.
const OWN_GAMES_TRAINING_SHARE: f64 = 0.06;
const MOST_OWN_GAMES_EPOCHS: f64 = 6.0;
/// A network that copies Temper's needs games only as a source of positions, and never sees the same epoch twice.
const COPYING_TRAINING_SHARE: f64 = 0.6;
const MOST_COPYING_EPOCHS: f64 = 200.0;
/// Another engine is built several times in a round, and its evals are checked.
const BUILDING_SHARE: f64 = 0.05;

pub struct Planner<'a> {
    pub settings: &'a Settings,
    pub best: &'a Subject,
    pub backend: &'a Backend,
    /// At [`REFERENCE_NODES`].
    pub pace: Pace,
    pub rounds: &'a [Round],
    /// The positions that the disk has room for.
    pub room: u64,
}

impl Planner<'_> {
    pub fn plan(&self, stage: Stage, seconds: f64) -> Result<(Option<Data>, Work)> {
        match stage {
            Stage::Texel => self.fit(seconds),
            Stage::Spsa => Ok((None, Work::Spsa { limit: self.spsa_limit(seconds)? })),
            Stage::Nnue => self.training(seconds),
        }
    }

    fn fit(&self, seconds: f64) -> Result<(Option<Data>, Work)> {
        let matches = cost_of_all_games(self.tuning_player(seconds)?.limit);
        let confirm = self.confirmation(seconds * CONFIRMING_SHARE / matches)?;
        let seconds = seconds * (1.0 - CONFIRMING_SHARE);
        let most = (MOST_FITTED_POSITIONS / (1.0 + REUSE)).min(self.room as f64);
        // About half of the time goes to new games.
        let nodes = self.past_overhead(self.data_nodes(seconds / 2.0, most))?;
        let player = self.best.hurried_player(NAME, Limit::SoftNodes(nodes))?;
        let teacher = match &self.settings.teaching {
            Teaching::Own(limit) => {
                let usual = Limit::Nodes(nodes.max(FEWEST_TEACHER_NODES));
                Some((self.best.player(NAME, limit.unwrap_or(usual))?, OWN_LABELS))
            }
            Teaching::Other(teacher) => Some((Player::clone(teacher), OTHER_LABELS)),
            Teaching::Nobody => None,
        };
        let (label_seconds, labels_each) = match &teacher {
            Some((teacher, share)) => (self.pace_of(teacher)?.seconds_per_search(), *share),
            None => (0.0, 0.0),
        };
        let fit_seconds = self.seconds_per_position(Stage::Texel, FIT_SECONDS_PER_POSITION);
        let reuse = if self.sources(0, f64::INFINITY).positions > 0 { REUSE } else { 0.0 };
        let seconds_each = self.pace_of(&player)?.seconds_per_search()
            + (1.0 + reuse) * fit_seconds
            + labels_each * (label_seconds + fit_seconds);
        let positions = rounded((seconds / seconds_each).min(most).max(FEWEST_POSITIONS));
        let labels = teacher.map(|(teacher, _)| Labels {
            count: rounded(positions as f64 * labels_each),
            limit: teacher.limit,
            seconds_each: label_seconds,
        });
        let sources = self.sources(positions, (1.0 + REUSE) * positions as f64);
        let data = Data { positions, limit: player.limit, is_deleted: false };
        Ok((Some(data), Work::Texel { sources, labels, confirm }))
    }

    fn training(&self, seconds: f64) -> Result<(Option<Data>, Work)> {
        let confirm = self.confirmation(seconds * CONFIRMING_SHARE / 2.0)?;
        let (training_share, most_epochs) = if self.settings.copies_temper() {
            (COPYING_TRAINING_SHARE, MOST_COPYING_EPOCHS)
        } else if self.best.is_another_engine() {
            (OWN_GAMES_TRAINING_SHARE, MOST_OWN_GAMES_EPOCHS)
        } else {
            (TRAINING_SHARE, EPOCHS.1)
        };
        let building_share = if self.best.is_another_engine() { BUILDING_SHARE } else { 0.0 };
        let playing = seconds * (1.0 - CONFIRMING_SHARE / 2.0 - training_share - building_share);
        let limit = match self.settings.teacher_of_networks() {
            Some(teacher) => teacher.limit,
            None => Limit::SoftNodes(self.past_overhead(self.network_nodes(playing))?),
        };
        let player = player_for_network(self.settings, self.best, limit)?;
        let search_seconds = self.pace_of(&player)?.seconds_per_search();
        let positions_in = |seconds: f64| {
            rounded((seconds / search_seconds).min(self.room as f64).max(FEWEST_TRAINING_POSITIONS))
        };
        let each = self.seconds_per_position(Stage::Nnue, TRAINING_SECONDS_PER_POSITION);
        let learnable = seconds * training_share / each;
        let lessons = self.sources(positions_in(playing), learnable / EPOCHS.0).positions as f64;
        let refines = is_refining(lessons as u64, self.known_positions()?);
        let most_epochs = if refines { EPOCHS.0 } else { most_epochs };
        let epochs = (learnable / lessons).clamp(EPOCHS.0, most_epochs) as u32;
        // The time that the training does not need goes to games, which then need training too.
        let spare = (learnable - f64::from(epochs) * lessons).max(0.0) * each;
        let positions = positions_in(playing + spare / (1.0 + f64::from(epochs) * each / search_seconds));
        let sources = self.sources(positions, learnable / EPOCHS.0);
        let data = Data { positions, limit: player.limit, is_deleted: false };
        Ok((Some(data), Work::Nnue { sources, epochs, refines, confirm }))
    }

    /// The size of the largest data set that Temper's network has learnt from.
    fn known_positions(&self) -> Result<u64> {
        let best = self.best.load()?;
        Ok(best.eval_choice().and_then(|choice| choice.network()?.learnt_from).unwrap_or(0))
    }

    fn spsa_limit(&self, seconds: f64) -> Result<Limit> {
        let mut player = self.best.player(NAME, self.settings.tuning_limit.unwrap_or(Limit::Depth(1)))?;
        if self.settings.tuning_limit.is_none() {
            let shortest = tuning_clock(&player);
            let games = seconds * self.backend.threads() as f64 / shortest.seconds_per_game().unwrap_or(1.0);
            player.limit = shortest.stretched((games / USUAL_SPSA_GAMES).powf(NODES_POWER).round().max(1.0));
        }
        playable_clock(&player, true, &self.settings.games.rules, self.backend)
    }

    fn confirmation(&self, seconds: f64) -> Result<Games> {
        let player = self.tuning_player(seconds)?;
        let seconds_each = self.pace_of(&with_small_hash(player.clone())?)?.seconds_per_game;
        let most = rounded(seconds / seconds_each).max(FEWEST_CONFIRMING_GAMES).next_multiple_of(2);
        Ok(Games { most, limit: player.limit, seconds_each })
    }

    fn tuning_player(&self, seconds: f64) -> Result<Player> {
        self.best.player(
            NAME,
            self.settings.tuning_limit.unwrap_or(Limit::Nodes(self.nodes(seconds, USUAL_CONFIRMATION))),
        )
    }

    /// Once there are `most` positions, all further work goes into nodes.
    fn data_nodes(&self, seconds: f64, most: f64) -> u64 {
        self.nodes(seconds, USUAL_DATA).max(self.nodes_for(seconds, most))
    }

    /// The nodes at which so many positions take all of the time.
    fn nodes_for(&self, seconds: f64, positions: f64) -> u64 {
        rounded(self.work(seconds) * self.pace.plies_per_game / positions)
    }

    fn network_nodes(&self, seconds: f64) -> u64 {
        let balanced = self.nodes(seconds, USUAL_DATA);
        let usual = match self.best.is_another_engine() {
            true => balanced.max(FEWEST_NODES_OF_A_PLAIN_SEARCH),
            false => balanced.min(MOST_NODES_FOR_TEMPERS_NETWORK),
        };
        usual.max(self.nodes_for(seconds, self.room as f64))
    }

    /// A program spends time on each move besides its search, so more than `nodes` may come almost free.
    fn past_overhead(&self, mut nodes: u64) -> Result<u64> {
        let mut player = self.best.hurried_player(NAME, Limit::SoftNodes(nodes))?;
        if player.is_in_process() {
            return Ok(nodes);
        }
        let most = self.pace_of(&player)?.seconds_per_search() * ALMOST_FREE;
        while nodes < REFERENCE_NODES {
            let deeper = self.best.hurried_player(NAME, Limit::SoftNodes(2 * nodes))?;
            if deeper.limit != player.limit && self.pace_of(&deeper)?.seconds_per_search() > most {
                break;
            }
            (nodes, player) = (2 * nodes, deeper);
        }
        Ok(nodes)
    }

    fn nodes(&self, seconds: f64, [usual_games, usual_nodes]: [f64; 2]) -> u64 {
        let growth = self.work(seconds) / (usual_games * usual_nodes);
        rounded((usual_nodes * growth.powf(NODES_POWER)).max(FEWEST_NODES))
    }

    /// The work that fits into so many seconds, as games times nodes a move.
    fn work(&self, seconds: f64) -> f64 {
        seconds / self.pace.seconds_per_game * REFERENCE_NODES as f64
    }

    fn pace_of(&self, player: &Player) -> Result<Pace> {
        Pace::of(player, &self.settings.games.rules, self.backend)
    }

    fn seconds_per_position(&self, stage: Stage, on_one_thread: f64) -> f64 {
        let earlier = self.rounds.iter().rev().filter(|round| round.stage() == stage);
        let mut measured = earlier.filter_map(|round| round.outcome.as_ref()?.seconds_per_position);
        measured.next().unwrap_or(on_one_thread / self.backend.local_threads as f64)
    }

    /// This round's `positions`, and the latest of the earlier ones that are not stale, up to about `most` in all.
    fn sources(&self, positions: u64, most: f64) -> Sources {
        let (mut sources, mut behind) = (Sources { rounds: vec![self.rounds.len() + 1], positions }, 0.0);
        for round in self.rounds.iter().rev() {
            behind += round.gain();
            let total = |data: Data| sources.positions + data.positions;
            let fits = |&total: &u64| behind <= STALE_ELO && total as f64 <= most && total <= self.room;
            if let Some(total) = round.stored_data().map(total).filter(fits) {
                sources.rounds.insert(0, round.number);
                sources.positions = total;
            }
        }
        sources
    }
}

/// Who plays the games that a network learns from.
pub fn player_for_network(settings: &Settings, best: &Subject, limit: Limit) -> Result<Player> {
    match settings.teacher_of_networks().cloned() {
        Some(teacher) if teacher.is_built() => teacher.with_least_hash(),
        Some(teacher) => Ok(teacher),
        None => best.hurried_player(NAME, limit),
    }
}

/// To two significant digits, which is all that the measured speeds are good for.
pub fn rounded(amount: f64) -> u64 {
    let unit = 10_f64.powf((amount.max(10.0).log10() - 1.0).floor());
    ((amount / unit).round() * unit) as u64
}
