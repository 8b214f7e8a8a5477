//! Starting, resuming and playing a match.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::pgn_file::{PgnFile, PgnMark};
use super::standings::Standings;
use super::summary::{figure, with_error};
use super::{MatchSettings, Summary, report};
use crate::games::{Backend, Book, Executor, Forfeits, Job, JobResult, Seat, pgn};
use crate::run::progress::{Progress, count};
use crate::run::{RunDir, interrupt};
use crate::stats::Verdict;

pub(super) const COMMAND: &str = "match";
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);
/// Pairs are counted in order, so this many are queued to keep a thread busy behind one long game.
const PAIRS_QUEUED_PER_THREAD: usize = 16;

pub struct Match {
    run: RunDir,
    settings: MatchSettings,
    book: Book,
    state: State,
    pgn: Option<PgnFile>,
}

/// Only whole pairs enter it, in order, so their number says where to go on.
#[derive(Serialize, Deserialize)]
struct State {
    standings: Standings,
    forfeits: Forfeits,
    pgn: Option<PgnMark>,
}

impl Match {
    /// Checks the book and the players, and only then calls `create_run` for a folder.
    pub fn start(
        mut settings: MatchSettings,
        create_run: impl FnOnce(&str) -> Result<RunDir>,
    ) -> Result<Self> {
        settings.make_names_distinct();
        let book = open_book(&settings)?;
        for player in &settings.players {
            player.check_under(&settings.conditions.rules, book.has_chess960())?;
        }
        settings.pgn.as_deref().map_or(Ok(()), PgnFile::ensure_writable)?;
        let run = create_run(COMMAND)?;
        for (number, player) in (1..).zip(&mut settings.players) {
            *player = player.copied_into(&run.path().join("players").join(u32::to_string(&number)))?;
        }
        run.save_settings(&settings, &settings.inputs()?)?;
        Self::assemble(run, settings, book, None)
    }

    /// `amend` turns the stored settings into those now asked for. Only the length and the PGN file may differ.
    pub fn resume(path: &Path, amend: impl FnOnce(&MatchSettings) -> Result<MatchSettings>) -> Result<Self> {
        let run = RunDir::open(path, COMMAND)?;
        let mut settings: MatchSettings = run.settings()?;
        let mut state: Option<State> = run.checkpoint()?;
        let opponents = settings.players.len().saturating_sub(1);
        let consistent = state.as_ref().is_none_or(|state| state.standings.tallies.len() == opponents);
        ensure!(
            opponents > 0 && consistent,
            "{} is damaged: its players don't match its counts",
            path.display()
        );
        let wanted = amend(&settings)?;
        settings.ensure_continued_by(&wanted)?;
        if let Some(state) = state.as_mut().filter(|_| wanted.pgn != settings.pgn) {
            wanted.pgn.as_deref().map_or(Ok(()), PgnFile::ensure_writable)?;
            log::info!("note: the new PGN file gets only the games from here on");
            state.pgn = None;
            run.save_checkpoint(state)?;
        }
        (settings.games, settings.pgn) = (wanted.games, wanted.pgn);
        run.update_settings(&settings)?;
        let book = open_book(&settings)?;
        Self::assemble(run, settings, book, state)
    }

    fn assemble(run: RunDir, settings: MatchSettings, book: Book, state: Option<State>) -> Result<Self> {
        let standings = Standings::new(settings.opponents().len());
        let state = state.unwrap_or(State { standings, forfeits: Forfeits::default(), pgn: None });
        let open = |path| match &state.pgn {
            Some(mark) => PgnFile::resume(path, mark, &run.path().join("uncounted.pgn")),
            None => PgnFile::append(path),
        };
        let pgn = settings.pgn.as_deref().map(open).transpose()?;
        let mut assembled = Self { run, settings, book, state, pgn };
        assembled.save()?;
        Ok(assembled)
    }

    pub fn run(&self) -> &RunDir {
        &self.run
    }

    /// Plays until the games are done, the SPRT decides or Ctrl-C is pressed, and writes the report.
    pub fn play(&mut self, backend: &Backend) -> Result<Summary> {
        interrupt::install();
        self.announce(backend);
        // It outlives the checkpoint below, which should not wait for engines to end.
        let mut executor = backend.executor();
        let played = self.play_pairs(executor.as_mut());
        let summary = self.summary();
        let saved = self.save().and_then(|()| {
            self.run.save_report(&summary, &report::page(&self.settings, &self.state.standings, &summary))
        });
        if played.is_err() && summary.total.games > 0 {
            eprint!("{summary}");
        }
        played.and(saved)?;
        if self.book_falls_short() && self.state.standings.pairs() >= self.last_pair() {
            log::warn!("stopped early, at the end of the book: more games would be duplicates");
        }
        Ok(summary)
    }

    /// False after Ctrl-C.
    pub fn is_finished(&self) -> bool {
        self.state.standings.pairs() >= self.last_pair() || self.is_decided().unwrap_or(false)
    }

    fn is_decided(&self) -> Result<bool> {
        let Some(sprt) = self.settings.sprt else { return Ok(false) };
        Ok(sprt.verdict(sprt.llr(&self.state.standings.pentanomial())?) != Verdict::Undecided)
    }

    fn pairs_asked_of_each(&self) -> u64 {
        self.settings.games.map_or(u64::MAX, |games| games.div_ceil(2))
    }

    fn book_falls_short(&self) -> bool {
        self.settings.is_deterministic()
            && self.book.size().is_some_and(|size| size < self.pairs_asked_of_each())
    }

    /// How many pairs there can be in all.
    fn last_pair(&self) -> u64 {
        let of_each =
            self.book.size().filter(|_| self.book_falls_short()).unwrap_or(self.pairs_asked_of_each());
        of_each.saturating_mul(self.settings.opponents().len() as u64)
    }

    /// Opponents take turns, and all get the same openings.
    fn opponent_and_opening(&self, pair: u64) -> (usize, u64) {
        let opponents = self.settings.opponents().len() as u64;
        ((pair % opponents) as usize, pair / opponents)
    }

    fn play_pairs(&mut self, executor: &mut dyn Executor) -> Result<()> {
        let players: Vec<_> = self.settings.players.iter().cloned().map(Arc::new).collect();
        let mut submitted = self.state.standings.pairs();
        let total = self.settings.games.map(|_| self.last_pair().saturating_mul(2));
        let progress = Progress::resumed("games", total, 2 * submitted);
        let mut saved = Instant::now();
        while !self.is_decided()? {
            while submitted < self.last_pair()
                && executor.in_flight() < PAIRS_QUEUED_PER_THREAD * executor.workers()
            {
                let (opponent, opening) = self.opponent_and_opening(submitted);
                let seats = [&players[0], &players[1 + opponent]].map(Seat::new);
                executor.submit(Job::pairs(
                    seats,
                    vec![self.book.opening(opening)],
                    self.settings.conditions.rules,
                ));
                submitted += 1;
            }
            let Some(pair) = executor.next()? else { break };
            self.count(&pair, &progress)?;
            if saved.elapsed() >= CHECKPOINT_INTERVAL {
                self.save()?;
                saved = Instant::now();
            }
        }
        Ok(())
    }

    fn count(&mut self, pair: &JobResult, progress: &Progress) -> Result<()> {
        let number = self.state.standings.pairs();
        let (opponent, _) = self.opponent_and_opening(number);
        let players = [&self.settings.players[0], &self.settings.opponents()[opponent]];
        // Taken out meanwhile, so that no checkpoint vouches for a write that failed half way.
        if let Some(mut file) = self.pgn.take() {
            let games = pair.games.iter().map(|game| pgn::format(game, players, number + 1));
            file.write(&games.collect::<Result<String>>()?)?;
            self.pgn = Some(file);
        }
        self.state.standings.add_pair(opponent, pair);
        for game in &pair.games {
            if let (Some(seat), Some(fault)) = (game.forfeited_by(), &game.fault) {
                progress.say(&format!(
                    "warning: {} forfeits in pair {}: it {fault}",
                    players[seat].name,
                    number + 1
                ));
            }
        }
        progress.set_note(self.note());
        progress.add(2);
        self.state.forfeits.record(players.map(|player| player.name.as_str()), pair)
    }

    /// After a failed write of the PGN, the last checkpoint stands.
    fn save(&mut self) -> Result<()> {
        if self.settings.pgn.is_some() {
            let Some(mut file) = self.pgn.take() else { return Ok(()) };
            self.state.pgn = Some(file.sync()?);
            self.pgn = Some(file);
        }
        self.run.save_checkpoint(&self.state)
    }

    fn note(&self) -> String {
        let counts = self.state.standings.pentanomial();
        let estimate = counts.estimate();
        let llr = self.settings.sprt.map(|sprt| format!(", LLR {}", figure(sprt.llr(&counts).ok())));
        format!("Elo {}{}", with_error(estimate.elo, estimate.elo_error), llr.unwrap_or_default())
    }

    fn summary(&self) -> Summary {
        let opponents = self.settings.opponents().iter().zip(&self.state.standings.tallies);
        let opponents: Vec<_> =
            opponents.map(|(player, tally)| (player.name.as_str(), player.elo, *tally)).collect();
        let mut summary = Summary {
            endings: Some(self.state.standings.endings.clone()),
            forfeits_by_player: Some(self.state.forfeits.clone()),
            seed: Some(self.settings.seed),
            run: Some(self.run.path().to_owned()),
            ..Summary::of_tallies(&self.settings.players[0].name, &opponents)
        };
        if let Some(sprt) = self.settings.sprt {
            // An undefined LLR has stopped the games, with its own error.
            let _ = summary.test(sprt);
        }
        summary
    }

    fn announce(&self, backend: &Backend) {
        let MatchSettings { players, games, sprt, seed, .. } = &self.settings;
        let described: Vec<_> =
            players.iter().map(|player| format!("{} ({})", player.name, player.limit)).collect();
        log::info!("{} vs {}", described[0], described[1..].join(", "));
        log::info!("run {}, seed {seed}", self.run.path().display());
        if let Some(sprt) = sprt {
            let cap = games.map_or(String::new(), |games| format!(", and stops at {}", count(games)));
            log::info!(
                "SPRT {sprt}: it takes about {} games if the truth is on a bound{cap}",
                count(sprt.typical_games())
            );
        }
        if games.is_some_and(|games| games % 2 == 1) {
            log::info!("note: games come in pairs, so one more is played than asked");
        }
        let needed = games.or(sprt.map(|sprt| sprt.typical_games())).unwrap_or(0).div_ceil(2);
        if let Some(size) = self.book.size().filter(|&size| size < needed) {
            let outcome = match self.book_falls_short() {
                true => {
                    "with no clock, an opening played again gives duplicate games, so the match ends with the book"
                }
                false => "openings will repeat, and duplicate games make the error bars too narrow",
            };
            log::warn!("the book has only {} openings for {} pairs: {outcome}", count(size), count(needed));
        }
        backend.warn_if_oversubscribed(players);
    }
}

fn open_book(settings: &MatchSettings) -> Result<Book> {
    Book::open_with(
        settings.conditions.book.as_deref(),
        settings.seed,
        settings.book_order,
        settings.book_tolerance,
    )
}
