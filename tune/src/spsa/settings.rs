//! All that decides a run's result, and how it comes from the user's choices.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use temper_params::Eval;

use super::optimizer::{Plan, Schedule};
use super::preflight;
use super::target::{Target, Wanted};
use crate::games::{Backend, Book, GameSettings};
use crate::gate::{Policy, Test, clock_of, tuning_clock};
use crate::io::progress::{self, Outlook};
use crate::io::seeds;
use crate::matches::ensure_same_player;
use crate::run::ensure_kept;
use crate::subject::{PlayerSpec, Snapshot, Subject, Values};

const DEFAULT_ITERATIONS: u64 = 2000;
/// Games on a clock are slow, and the same games teach more when each pair has a probe of its own.
const DEFAULT_PAIRS: u32 = 1;
/// On the clock of tuning in process, two pairs take as long as one on the gate's.
const PAIRS_IN_PROCESS: u32 = 2;
/// With the default pairs, a game for each of 64 cores.
const DEFAULT_IN_FLIGHT: u32 = 32;
const MAX_PAIRS_FOR_A_BUILD: u32 = 1024;
/// Games take this many times as long as the builds for them, so that building stays under a quarter of the time.
const PLAY_TO_BUILD: f64 = 4.0;
/// However large the batches are, fewer steps than this go nowhere.
const MIN_DEFAULT_ITERATIONS: u64 = 50;
const MAX_ITERATIONS: u64 = 1_000_000_000;
const SECONDS_PER_HOUR: f64 = 3600.0;

/// The separate streams of random numbers that come from the run's seed.
pub(super) enum Draws {
    Probes,
    Openings,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Budget {
    Iterations(u64),
    Games(u64),
    Hours(f64),
}

/// What the user typed. A new run fills in defaults; a resumed run refuses what contradicts it.
#[derive(Default)]
pub struct Choices {
    pub engine: Option<PlayerSpec>,
    pub selection: Wanted,
    pub schedule: Option<Schedule>,
    pub budget: Option<Budget>,
    pub pairs: Option<u32>,
    pub in_flight: Option<u32>,
    pub seed: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub subject: Subject,
    pub selection: Wanted,
    pub target: Target,
    /// Parameters that changed too few of the sample searches.
    pub left_out: Vec<String>,
    pub schedule: Schedule,
    pub budget: Budget,
    pub pairs: u32,
    pub in_flight: u32,
    pub seed: u64,
    pub games: GameSettings,
    /// On one thread, as estimated before the run.
    pub seconds_per_game: f64,
    /// Each iteration has two builds, if it has any.
    #[serde(default)]
    pub seconds_per_build: f64,
    pub gate: Policy,
}

impl Budget {
    pub fn seconds(self) -> Option<f64> {
        if let Self::Hours(hours) = self { Some(hours * SECONDS_PER_HOUR) } else { None }
    }
}

impl Settings {
    /// Runs every check that needs no scored game. The tuning games have the book and the rules of the gate,
    /// and its limit if the user named one.
    pub fn new(
        subject: &Subject,
        choices: Choices,
        mut gate: Policy,
        backend: &Backend,
    ) -> Result<(Self, Snapshot)> {
        progress::expect(Outlook::Unknown);
        let Test { limit, book, rules, .. } = gate.test.clone();
        // The clock is chosen once the player is known.
        let mut games = GameSettings { limit: limit.unwrap_or(clock_of(1)), book, rules };
        let named = choices.engine.as_ref().map(|spec| spec.resolve(games.limit)).transpose()?;
        let mut snapshot = match &named {
            Some(player) => Snapshot::of_player(player, &Values::new())?,
            None => Snapshot::take(subject, backend.local_threads)?,
        };
        let player = named.map_or_else(|| snapshot.first_player(games.limit), Ok)?;
        if player.limit != games.limit {
            gate.test.limit = Some(player.limit);
        }
        let plays_fast = gate.test.limit.is_none() && player.is_in_process();
        let mut player = gate.test.prepare(&player, backend)?;
        if plays_fast {
            player.limit = tuning_clock(&player);
        }
        games.limit = limit.unwrap_or(player.limit);
        let seed = choices.seed.unwrap_or_else(seeds::fresh);
        let book = open_book(&games, seed)?;
        let info = player.check_under(&games.rules, book.has_chess960())?;
        let (mut target, weights) =
            (Target::new(&snapshot.old, player, &info, &choices.selection)?, snapshot.old.weights());
        if snapshot.old.plays_network() && target.tuned().any(|it| weights.contains(&it.name)) {
            ensure!(
                snapshot.source().is_none(),
                "the engine plays with its network, so its eval weights change no game"
            );
            log::info!(
                "note: the set plays with its network, and this run with the hand-written eval that it tunes\n  \
                 to put the result in play: tune params use hand"
            );
            snapshot.use_hand_eval();
            target.player = target.player.with_eval(Eval::Hand);
        }
        let mut settings = Self {
            subject: snapshot.subject.clone(),
            target,
            selection: choices.selection,
            left_out: Vec::new(),
            schedule: choices.schedule.unwrap_or(Schedule::Auto),
            budget: choices.budget.unwrap_or(Budget::Iterations(DEFAULT_ITERATIONS)),
            pairs: choices.pairs.unwrap_or(if plays_fast { PAIRS_IN_PROCESS } else { DEFAULT_PAIRS }),
            in_flight: choices.in_flight.unwrap_or(DEFAULT_IN_FLIGHT),
            seed,
            games,
            seconds_per_game: 0.0,
            seconds_per_build: 0.0,
            gate,
        };
        settings.find_dials(&snapshot)?;
        preflight::note_narrow_probes(&settings.target);
        settings.leave_out_idle(&book, backend.local_threads)?;
        let pairs =
            settings.target.needs_builds().then(|| settings.pairs_worth_a_build(&snapshot)).transpose()?;
        if let Some(pairs) = pairs.filter(|_| choices.pairs.is_none()) {
            let in_budget =
                if let Budget::Games(games) = settings.budget { games as f64 / 2.0 } else { pairs };
            settings.pairs = (pairs.min(in_budget) as u32).clamp(DEFAULT_PAIRS, MAX_PAIRS_FOR_A_BUILD);
            let as_usual = |usual: u64| (usual * u64::from(DEFAULT_PAIRS)).div_ceil(settings.pairs.into());
            settings.in_flight =
                choices.in_flight.unwrap_or(as_usual(DEFAULT_IN_FLIGHT.into()).max(2) as u32);
            let iterations = as_usual(DEFAULT_ITERATIONS).max(MIN_DEFAULT_ITERATIONS);
            settings.budget = choices.budget.unwrap_or(Budget::Iterations(iterations));
        }
        preflight::check_book(&book, &settings.plan(backend.threads())?)?;
        Ok((settings, snapshot))
    }

    fn find_dials(&mut self, snapshot: &Snapshot) -> Result<()> {
        let target = &mut self.target;
        if target.tunes_constants() {
            let tuned: Vec<_> = target.tuned().map(|it| it.name.clone()).collect();
            target.dials = snapshot.find_dials(&target.player, &tuned)?;
        }
        if let Some(dials) = &target.dials {
            log::info!("One build plays all the values, with {}", dials.in_words());
            target.player.program = snapshot.program_with(dials, None)?;
        }
        Ok(())
    }

    fn pairs_worth_a_build(&mut self, snapshot: &Snapshot) -> Result<f64> {
        let (lows, highs): (Vec<_>, Vec<_>) = self.target.tuned().map(|it| (it.min, it.max)).unzip();
        let seconds = snapshot.time_build([lows, highs].map(|end| self.target.values_at(&end)))?;
        self.seconds_per_build = seconds;
        log::info!("A build takes {seconds:.2} s, and a game {:.2} s", self.seconds_per_game);
        Ok((PLAY_TO_BUILD * seconds / self.seconds_per_game).ceil())
    }

    fn leave_out_idle(&mut self, book: &Book, threads: usize) -> Result<()> {
        let findings = preflight::sample_searches(&self.target, book, self.games.rules.clone(), threads)?;
        self.seconds_per_game = findings.seconds_per_game;
        let idle = findings.idle.unwrap_or_else(|reason| {
            log::info!("note: {reason}, so parameters that change nothing cannot be found and left out");
            Vec::new()
        });
        // The samples were searched by one build, so they say nothing of constants that need their own.
        let constants = if self.target.needs_builds() { &self.target.constants[..] } else { &[] };
        let chosen = self.target.parameters.iter_mut().filter(|(_, tuned)| *tuned);
        for ((parameter, tuned), _) in
            chosen.zip(idle).filter(|(it, idle)| *idle && !constants.contains(&it.0.name))
        {
            *tuned = false;
            self.left_out.push(parameter.name.clone());
        }
        if !self.target.tunes_constants() {
            self.target.dials = None;
        }
        let (limit, names) = (self.target.player.limit, self.left_out.join(", "));
        ensure!(
            self.target.tuned().next().is_some(),
            "nothing is left to tune: these seldom or never change a search at {limit}: {names}\n  \
             time management needs a clock, and what acts deep in the tree needs a longer one"
        );
        if !names.is_empty() {
            log::info!("Left out, as they seldom or never change a search at {limit}: {names}");
        }
        Ok(())
    }

    /// For a budget in hours, the iterations are a first guess.
    pub fn plan(&self, threads: usize) -> Result<Plan> {
        let games = 2 * u64::from(self.pairs);
        let iterations = match self.budget {
            Budget::Iterations(iterations) => iterations,
            Budget::Games(budget) => {
                ensure!(budget >= games, "--games {budget} is less than the {games} games of one iteration");
                budget / games
            }
            Budget::Hours(hours) => {
                let seconds = games as f64 * self.seconds_per_game / self.busy_threads(threads) as f64;
                (hours * SECONDS_PER_HOUR / seconds).ceil() as u64
            }
        };
        let iterations = iterations.clamp(1, MAX_ITERATIONS);
        Ok(Plan {
            iterations,
            pairs: self.pairs,
            in_flight: self.in_flight,
            seed: self.seed_of(Draws::Probes),
        })
    }

    pub(super) fn busy_threads(&self, threads: usize) -> usize {
        threads.min(2 * self.pairs as usize * self.in_flight as usize)
    }

    pub(super) fn seed_of(&self, draws: Draws) -> u64 {
        seeds::derive(self.seed, draws as u64)
    }

    pub(super) fn book(&self) -> Result<Book> {
        open_book(&self.games, self.seed)
    }

    /// Takes on what a resumed run may change, and refuses the rest.
    pub fn amend(&mut self, choices: Choices, games: &GameSettings) -> Result<()> {
        if let Some(spec) = &choices.engine {
            ensure_same_player(&self.target.player, &spec.resolve(self.games.limit)?)?;
        }
        let (stored, typed) = (&self.selection, &choices.selection);
        ensure_kept("--config", &stored.config, typed.config.is_some().then_some(&typed.config))?;
        ensure_kept("--only", &stored.only, (!typed.only.is_empty()).then_some(&typed.only))?;
        ensure_kept("--freeze", &stored.freeze, (!typed.freeze.is_empty()).then_some(&typed.freeze))?;
        ensure_kept("--schedule", &self.schedule, choices.schedule.as_ref())?;
        ensure_kept("--pairs", &self.pairs, choices.pairs.as_ref())?;
        ensure_kept("--in-flight", &self.in_flight, choices.in_flight.as_ref())?;
        ensure_kept("--seed", &self.seed, choices.seed.as_ref())?;
        ensure_kept("the limit", &self.games.limit.to_string(), Some(&games.limit.to_string()))?;
        ensure_kept("--book", &self.games.book, Some(&games.book))?;
        ensure_kept("adjudication", &self.games.rules.to_string(), Some(&games.rules.to_string()))?;
        self.budget = choices.budget.unwrap_or(self.budget);
        Ok(())
    }
}

fn open_book(games: &GameSettings, seed: u64) -> Result<Book> {
    Book::open(games.book.as_deref(), seeds::derive(seed, Draws::Openings as u64))
}
