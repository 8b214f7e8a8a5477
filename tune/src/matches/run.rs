//! A match as a run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::game_file::{FileMark, GameFile};
use super::standings::Standings;
use super::summary::{figure, with_error};
use super::{MatchSettings, NextOpening, StopOn, Summary, report};
use crate::games::{Backend, Book, Forfeits, GameEnd, Job, JobResult, Journal, Player, Seat, pgn};
use crate::io::progress::{Progress, count};
use crate::io::{interrupt, is_same_file};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::stats::Verdict;

/// What sets a match's games apart from older ones in the PGN, and in the EPD.
const OUTPUT_GAPS: [&str; 2] = ["\n", ""];
/// Pairs are counted in order, so this many are queued to keep a thread busy behind one long game.
const PAIRS_QUEUED_PER_THREAD: usize = 16;

pub struct Match<'a> {
    settings: MatchSettings,
    state: State,
    book: Book,
    encounters: Vec<[usize; 2]>,
    versions: BTreeMap<String, String>,
    backend: &'a Backend,
}

/// Only whole pairs enter it, in order, so their number says where to go on.
#[derive(Serialize, Deserialize)]
pub struct State {
    standings: Standings,
    forfeits: Forfeits,
    pgn: Option<FileMark>,
    #[serde(default)]
    epd: Option<FileMark>,
}

impl Method for Match<'_> {
    const KIND: &'static str = "match";
    type Settings = MatchSettings;
    type State = State;
    type Outcome = Summary;

    fn settings(&self) -> &MatchSettings {
        &self.settings
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        let mut inputs = InputHash::of_all(&self.settings.conditions.book)?;
        for (number, player) in (1..).zip(&mut self.settings.players) {
            inputs.extend(player.copy_into(&run.path().join(format!("players/{number}")))?);
        }
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        self.announce(run);
        let mut executor = self.backend.executor();
        if self.settings.options.keeps_each_game {
            executor.keep_games_in(journal(run), self.state.standings.games());
        }
        let players: Vec<_> = self.settings.players.iter().cloned().map(Arc::new).collect();
        let mut submitted = self.state.standings.pairs();
        let total =
            self.settings.games.map(|_| self.games_of_each().saturating_mul(self.encounters.len() as u64));
        let ends_by_count = self.backend.closing().is_none() || self.settings.stop_when_clear;
        let progress =
            Progress::resumed("games", total.filter(|_| ends_by_count), self.state.standings.games());
        while self.state.standings.pairs() < self.last_pair() && !self.is_decided()? && !self.is_closed() {
            while submitted < self.last_pair()
                && executor.in_flight() < PAIRS_QUEUED_PER_THREAD * executor.workers()
            {
                executor.submit(self.job(&players, submitted));
                submitted += 1;
            }
            if let Some(pair) = executor.next()? {
                self.count(&pair)?;
                progress.add_with(pair.games.len() as u64, self.note(), self.likely_end());
                self.print_if_due(run, pair.games.len() as u64);
            }
            steps.completed(self)?;
        }
        if self.book_falls_short() && self.state.standings.pairs() >= self.last_pair() {
            log::warn!("stopped early, at the end of the book: more games would be duplicates");
        }
        Ok(())
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        for (output, path) in self.settings.outputs().into_iter().enumerate() {
            if let (Some(path), Some(mut mark)) =
                (path, self.state.mark(output).clone().filter(FileMark::has_pending))
            {
                let mut file = GameFile::open(path)?;
                file.aim(&mut mark)?;
                *self.state.mark(output) = Some(mark.clone());
                run.save_checkpoint(&self.state)?;
                file.deliver(&mut mark)?;
                *self.state.mark(output) = Some(mark);
            }
        }
        run.save_checkpoint(&self.state)?;
        journal(run).forget_before(self.state.standings.games());
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let summary = self.summary(run);
        let page = report::page(&self.settings, &self.state.standings, &summary);
        Some((summary, page))
    }
}

impl<'a> Match<'a> {
    /// Checks the book, the players and the output files.
    pub fn new(settings: MatchSettings, backend: &'a Backend) -> Result<Self> {
        Self::replacing(&[], settings, backend)
    }

    /// As [`Self::new`]. These `outputs` are emptied, once it is sure that the match can start.
    pub fn replacing(outputs: &[PathBuf], mut settings: MatchSettings, backend: &'a Backend) -> Result<Self> {
        settings.make_names_distinct();
        let book = open_book(&settings)?;
        for player in &settings.players {
            player.check_under(&settings.conditions.rules, book.has_chess960())?;
        }
        (0..OUTPUT_GAPS.len()).try_for_each(|output| open_output(&settings, output).map(drop))?;
        for path in outputs.iter().filter(|path| path.is_file()) {
            std::fs::File::create(path).with_context(|| format!("cannot empty {}", path.display()))?;
        }
        for &[first, second] in &settings.encounters() {
            let [first, second] = [first, second].map(|at| &settings.players[at]);
            if first.difference(second).is_none() {
                log::warn!("{} and {} are the same engine with the same settings", first.name, second.name);
            }
        }
        let mut state = State::new(&settings);
        for output in 0..OUTPUT_GAPS.len() {
            *state.mark(output) = first_mark(&settings, output)?;
        }
        Ok(Self {
            encounters: settings.encounters(),
            versions: versions_of(&settings),
            settings,
            state,
            book,
            backend,
        })
    }

    /// Of `wanted`, only the length, the outputs and what stops the match may differ from the run's `settings`.
    pub fn resumed(
        run: &RunDir,
        mut settings: MatchSettings,
        state: Option<State>,
        wanted: MatchSettings,
        backend: &'a Backend,
    ) -> Result<Self> {
        let (mut state, encounters) = (state.unwrap_or_else(|| State::new(&settings)), settings.encounters());
        ensure!(
            !encounters.is_empty() && state.standings.tallies.len() == encounters.len(),
            "{} is damaged: its players don't match its counts",
            run.path().display()
        );
        settings.ensure_continued_by(&wanted)?;
        ensure!(
            wanted.games == settings.games
                || state.standings.tallies.iter().all(|it| it.games().is_multiple_of(2)),
            "cannot resume for longer: the match ended on an odd number of games\n  start a new run"
        );
        for (output, (old, new)) in settings.outputs().into_iter().zip(wanted.outputs()).enumerate() {
            match (old, state.mark(output)) {
                (Some(path), Some(mark)) if old == new => GameFile::open(path)?.deliver(mark)?,
                (_, mark) => *mark = first_mark(&wanted, output)?,
            }
            if let Some(new) = new.as_ref().filter(|_| old != new) {
                log::info!("note: {} gets only the games from here on", new.display());
            }
        }
        (settings.games, settings.pgn, settings.options) = (wanted.games, wanted.pgn, wanted.options);
        Ok(Self {
            book: open_book(&settings)?,
            versions: versions_of(&settings),
            encounters,
            settings,
            state,
            backend,
        })
    }

    fn summary(&self, run: &RunDir) -> Summary {
        let State { standings, forfeits, .. } = &self.state;
        let players: Vec<_> = self.settings.players.iter().map(|it| (it.name.as_str(), it.elo)).collect();
        let results: Vec<_> =
            self.encounters.iter().copied().zip(standings.tallies.iter().copied()).collect();
        let mut summary = Summary {
            endings: Some(standings.endings.clone()),
            forfeits_by_player: Some(forfeits.clone()),
            versions: self.versions.clone(),
            seed: Some(self.settings.seed),
            run: Some(run.path().to_owned()),
            ..Summary::of_results(&players, &results, 0)
        };
        if let Some(sprt) = self.settings.sprt {
            // An undefined LLR has stopped the games, with its own error.
            let _ = summary.test(sprt);
        }
        summary
    }

    fn print_if_due(&self, run: &RunDir, new_games: u64) {
        if self
            .settings
            .options
            .print_every
            .is_some_and(|every| self.state.standings.games() % every < new_games)
        {
            log::info!("{}", self.summary(run));
        }
    }

    /// In games, for a test that stops by itself.
    fn likely_end(&self) -> Option<u64> {
        let (sprt, standings) = (self.settings.sprt?, &self.state.standings);
        Some(standings.games() + sprt.likely_games_after(sprt.llr(&standings.pentanomial()).ok()?)? as u64)
    }

    fn is_closed(&self) -> bool {
        let games = self.state.standings.games();
        self.backend.closing().is_some_and(|it| games >= it.least_games && std::time::Instant::now() >= it.at)
    }

    fn is_decided(&self) -> Result<bool> {
        let standings = &self.state.standings;
        let Some(sprt) = self.settings.sprt else {
            return Ok(self.settings.stop_when_clear && standings.is_clear());
        };
        Ok(sprt.verdict(sprt.llr(&standings.pentanomial())?) != Verdict::Undecided)
    }

    /// An odd number is rounded up, if all encounters share their openings.
    fn games_asked_of_each(&self) -> u64 {
        let asked = self.settings.games.unwrap_or(u64::MAX - 1);
        if self.settings.options.schedule.next_opening != NextOpening::Round {
            asked
        } else {
            asked.next_multiple_of(2)
        }
    }

    /// How many games each encounter can play before an opening comes up again.
    fn games_in_book(&self) -> u64 {
        let a_round = self.settings.options.schedule.openings_a_round(self.encounters.len() as u64);
        self.book.size().map_or(u64::MAX, |size| 2 * (size / a_round).max(1))
    }

    fn book_falls_short(&self) -> bool {
        self.settings.is_deterministic()
            && !self.settings.options.book.allows_duplicates
            && self.games_in_book() < self.games_asked_of_each()
    }

    fn games_of_each(&self) -> u64 {
        if self.book_falls_short() { self.games_in_book() } else { self.games_asked_of_each() }
    }

    /// How many pairs there can be in all.
    fn last_pair(&self) -> u64 {
        self.games_of_each().div_ceil(2).saturating_mul(self.encounters.len() as u64)
    }

    fn job(&self, players: &[Arc<Player>], pair: u64) -> Job {
        let encounters = self.encounters.len() as u64;
        let seats = self.encounters[(pair % encounters) as usize].map(|player| Seat::new(&players[player]));
        let games_left = self.games_of_each() - 2 * (pair / encounters);
        let games = self
            .settings
            .options
            .schedule
            .games_of(pair, encounters)
            .into_iter()
            .take(games_left.min(2) as usize);
        let games = games.map(|(opening, white_seat)| (self.book.opening(opening), white_seat));
        Job::listed(seats, games, self.settings.conditions.rules.clone())
    }

    fn count(&mut self, pair: &JobResult) -> Result<()> {
        let before = self.state.standings.pairs();
        let (encounter, round) = ((before % self.encounters.len() as u64) as usize, before + 1);
        let players = self.encounters[encounter].map(|player| &self.settings.players[player]);
        let games = || pair.games.iter();
        let texts: [Result<String>; 2] = [
            games()
                .filter(|_| self.state.pgn.is_some())
                .map(|game| pgn::format(game, players, round))
                .collect(),
            games().filter(|_| self.state.epd.is_some()).map(pgn::last_position).collect(),
        ];
        for (output, text) in texts.into_iter().collect::<Result<Vec<_>>>()?.iter().enumerate() {
            self.state.mark(output).iter_mut().for_each(|mark| mark.add(text));
        }
        self.state.standings.add_pair(encounter, pair);
        let mut crashed = None;
        for game in games() {
            if let (Some(seat), Some(fault)) = (game.forfeited_by(), &game.fault) {
                log::warn!("{} forfeits in pair {round}: it {fault}", players[seat].name);
                if matches!(game.ending, GameEnd::Crash | GameEnd::Hang | GameEnd::Flood) {
                    crashed = Some(&players[seat].name);
                }
            }
        }
        let too_many = self.state.forfeits.record(players.map(|player| player.name.as_str()), pair);
        match (self.settings.options.stop_on, crashed) {
            (StopOn::Forfeits, _) => too_many,
            (StopOn::Crash, Some(name)) => {
                bail!(
                    "{name} crashed or hung\n  to play on, resume with --stop-on nothing, or start with -recover"
                )
            }
            _ => Ok(()),
        }
    }

    /// Counts over several encounters measure a player only if it is in all of them.
    fn note(&self) -> String {
        if self.encounters.iter().any(|&[first, _]| first != 0) {
            return String::new();
        }
        let counts = self.state.standings.pentanomial();
        let estimate = counts.estimate();
        let llr = self.settings.sprt.map(|sprt| format!(", LLR {}", figure(sprt.llr(&counts).ok())));
        format!("Elo {}{}", with_error(estimate.elo, estimate.elo_error), llr.unwrap_or_default())
    }

    fn announce(&self, run: &RunDir) {
        let MatchSettings { players, games, sprt, seed, .. } = &self.settings;
        let described: Vec<_> =
            players.iter().map(|player| format!("{} ({})", player.name, player.limit)).collect();
        // A run that plays this match has said what it is for.
        let is_a_part = !interrupt::is_outermost();
        match self.encounters.len() < players.len() {
            _ if is_a_part => {}
            true => log::info!("{} vs {}", described[0], described[1..].join(", ")),
            false => log::info!("{} pairings among {}", self.encounters.len(), described.join(", ")),
        }
        if !is_a_part {
            log::info!("run {}, seed {seed}", run.path().display());
        }
        if let Some(sprt) = sprt.filter(|_| !is_a_part) {
            let cap = games.map_or(String::new(), |games| format!(", and stops at {}", count(games)));
            log::info!(
                "SPRT {sprt}: it takes about {} games if the truth is on a bound{cap}",
                count(sprt.typical_games())
            );
        }
        if games.is_some_and(|games| games < self.games_asked_of_each()) {
            log::info!("note: games come in pairs, so one more is played than asked");
        }
        let needed = games.or(sprt.map(|sprt| sprt.typical_games())).unwrap_or(0).div_ceil(2);
        if let Some(size) = self.book.size().filter(|_| self.games_in_book() < 2 * needed) {
            let needed = needed.saturating_mul(self.encounters.len() as u64);
            let outcome = match self.book_falls_short() {
                true => {
                    "with no clock, an opening played again gives duplicate games, so the match ends with the book"
                }
                false => "openings will repeat, and duplicate games make the error bars too narrow",
            };
            log::warn!("the book has only {} openings for {} pairs: {outcome}", count(size), count(needed));
        }
        self.backend.warn_if_oversubscribed(players);
    }
}

impl State {
    fn new(settings: &MatchSettings) -> Self {
        let standings = Standings::new(settings.encounters().len());
        Self { standings, forfeits: Forfeits::default(), pgn: None, epd: None }
    }

    /// In the order of [`MatchSettings::outputs`].
    fn mark(&mut self, output: usize) -> &mut Option<FileMark> {
        if output == 0 { &mut self.pgn } else { &mut self.epd }
    }
}

fn journal(run: &RunDir) -> Journal {
    Journal(run.path().join("uncounted"))
}

fn first_mark(settings: &MatchSettings, output: usize) -> Result<Option<FileMark>> {
    open_output(settings, output)?.map(|file| file.first_mark(OUTPUT_GAPS[output])).transpose()
}

fn open_output(settings: &MatchSettings, output: usize) -> Result<Option<GameFile<'_>>> {
    let Some(path) = settings.outputs()[output] else { return Ok(None) };
    settings.ensure_not_an_input(path)?;
    let file = GameFile::open(path)?;
    let is_shared = |other: &PathBuf| is_same_file(other, path);
    ensure!(
        !settings.outputs()[1 - output].as_ref().is_some_and(is_shared),
        "{} cannot be both the PGN and the EPD",
        path.display()
    );
    Ok(Some(file))
}

fn versions_of(settings: &MatchSettings) -> BTreeMap<String, String> {
    settings.players.iter().map(|player| (player.name.clone(), player.identity())).collect()
}

fn open_book(settings: &MatchSettings) -> Result<Book> {
    Book::open_with(
        settings.conditions.book.as_deref(),
        settings.seed,
        settings.book_order,
        settings.options.book,
        settings.book_tolerance,
    )
}
