//! A match as a run.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::pgn_file::{PgnFile, PgnMark};
use super::standings::Standings;
use super::summary::{figure, with_error};
use super::{MatchSettings, Summary, report};
use crate::games::{Backend, Book, Forfeits, Job, JobResult, Player, Seat, pgn};
use crate::io::is_same_file;
use crate::report::Report;
use crate::run::progress::{Progress, count};
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::stats::Verdict;

/// Pairs are counted in order, so this many are queued to keep a thread busy behind one long game.
const PAIRS_QUEUED_PER_THREAD: usize = 16;

pub struct Match<'a> {
    settings: MatchSettings,
    state: State,
    book: Book,
    backend: &'a Backend,
}

/// Only whole pairs enter it, in order, so their number says where to go on.
#[derive(Serialize, Deserialize)]
pub struct State {
    standings: Standings,
    forfeits: Forfeits,
    pgn: Option<PgnMark>,
}

impl Method for Match<'_> {
    const KIND: &'static str = "match";
    type Settings = MatchSettings;
    type State = State;
    type Outcome = Summary;

    fn settings(&self) -> &MatchSettings {
        &self.settings
    }

    fn state(&self) -> &State {
        &self.state
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        for (number, player) in (1..).zip(&mut self.settings.players) {
            *player = player.copied_into(&run.path().join(format!("players/{number}")))?;
        }
        let mut inputs = InputHash::of_all(&self.settings.conditions.book)?;
        inputs.extend(self.settings.players.iter().filter_map(Player::input));
        Ok(inputs)
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        self.announce(run);
        let mut executor = self.backend.executor();
        let players: Vec<_> = self.settings.players.iter().cloned().map(Arc::new).collect();
        let mut submitted = self.state.standings.pairs();
        let total = self.settings.games.map(|_| self.last_pair().saturating_mul(2));
        let progress = Progress::resumed("games", total, 2 * submitted);
        while self.state.standings.pairs() < self.last_pair() && !self.is_decided()? {
            while submitted < self.last_pair()
                && executor.in_flight() < PAIRS_QUEUED_PER_THREAD * executor.workers()
            {
                let (opponent, opening) = self.opponent_and_opening(submitted);
                let seats = [&players[0], &players[1 + opponent]].map(Seat::new);
                let openings = vec![self.book.opening(opening)];
                executor.submit(Job::pairs(seats, openings, self.settings.conditions.rules.clone()));
                submitted += 1;
            }
            if let Some(pair) = executor.next()? {
                self.count(&pair)?;
                progress.set_note(self.note());
                progress.add(2);
            }
            steps.completed(self)?;
        }
        if self.book_falls_short() && self.state.standings.pairs() >= self.last_pair() {
            log::warn!("stopped early, at the end of the book: more games would be duplicates");
        }
        Ok(())
    }

    fn save(&mut self, run: &RunDir) -> Result<()> {
        if let (Some(path), Some(mut mark)) =
            (&self.settings.pgn, self.state.pgn.clone().filter(PgnMark::has_pending))
        {
            let mut file = PgnFile::open(path)?;
            file.aim(&mut mark)?;
            self.state.pgn = Some(mark.clone());
            run.save_checkpoint(&self.state)?;
            file.deliver(&mut mark)?;
            self.state.pgn = Some(mark);
        }
        run.save_checkpoint(&self.state)
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let opponents = self.settings.opponents().iter().zip(&self.state.standings.tallies);
        let opponents: Vec<_> =
            opponents.map(|(player, tally)| (player.name.as_str(), player.elo, *tally)).collect();
        let mut summary = Summary {
            endings: Some(self.state.standings.endings.clone()),
            forfeits_by_player: Some(self.state.forfeits.clone()),
            seed: Some(self.settings.seed),
            run: Some(run.path().to_owned()),
            ..Summary::of_tallies(&self.settings.players[0].name, &opponents)
        };
        if let Some(sprt) = self.settings.sprt {
            // An undefined LLR has stopped the games, with its own error.
            let _ = summary.test(sprt);
        }
        let page = report::page(&self.settings, &self.state.standings, &summary);
        Some((summary, page))
    }
}

impl<'a> Match<'a> {
    /// Checks the book, the players and the PGN file.
    pub fn new(mut settings: MatchSettings, backend: &'a Backend) -> Result<Self> {
        settings.make_names_distinct();
        let book = open_book(&settings)?;
        for player in &settings.players {
            player.check_under(&settings.conditions.rules, book.has_chess960())?;
        }
        let state = State { pgn: first_pgn_mark(&settings)?, ..State::new(&settings) };
        Ok(Self { settings, state, book, backend })
    }

    /// Of `wanted`, only the length and the PGN file may differ from the run's `settings`.
    pub fn resumed(
        run: &RunDir,
        mut settings: MatchSettings,
        state: Option<State>,
        wanted: MatchSettings,
        backend: &'a Backend,
    ) -> Result<Self> {
        let mut state = state.unwrap_or_else(|| State::new(&settings));
        ensure!(
            settings.players.len() > 1 && state.standings.tallies.len() == settings.opponents().len(),
            "{} is damaged: its players don't match its counts",
            run.path().display()
        );
        settings.ensure_continued_by(&wanted)?;
        match (&settings.pgn, &mut state.pgn) {
            (Some(path), Some(mark)) if wanted.pgn == settings.pgn => {
                let mut file = PgnFile::open(path)?;
                file.remove_uncounted(mark, &run.path().join("uncounted.pgn"))?;
                file.deliver(mark)?;
            }
            _ => state.pgn = first_pgn_mark(&wanted)?,
        }
        if wanted.pgn != settings.pgn {
            log::info!("note: the new PGN file gets only the games from here on");
        }
        (settings.games, settings.pgn) = (wanted.games, wanted.pgn);
        Ok(Self { book: open_book(&settings)?, settings, state, backend })
    }

    fn is_decided(&self) -> Result<bool> {
        let standings = &self.state.standings;
        let Some(sprt) = self.settings.sprt else {
            return Ok(self.settings.stop_when_clear && standings.is_clear());
        };
        Ok(sprt.verdict(sprt.llr(&standings.pentanomial())?) != Verdict::Undecided)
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

    fn count(&mut self, pair: &JobResult) -> Result<()> {
        let (opponent, _) = self.opponent_and_opening(self.state.standings.pairs());
        let round = self.state.standings.pairs() + 1;
        let players = [&self.settings.players[0], &self.settings.opponents()[opponent]];
        if let Some(mark) = &mut self.state.pgn {
            mark.add(
                &pair
                    .games
                    .iter()
                    .map(|game| pgn::format(game, players, round))
                    .collect::<Result<String>>()?,
            );
        }
        self.state.standings.add_pair(opponent, pair);
        for game in &pair.games {
            if let (Some(seat), Some(fault)) = (game.forfeited_by(), &game.fault) {
                log::warn!("{} forfeits in pair {round}: it {fault}", players[seat].name);
            }
        }
        self.state.forfeits.record(players.map(|player| player.name.as_str()), pair)
    }

    fn note(&self) -> String {
        let counts = self.state.standings.pentanomial();
        let estimate = counts.estimate();
        let llr = self.settings.sprt.map(|sprt| format!(", LLR {}", figure(sprt.llr(&counts).ok())));
        format!("Elo {}{}", with_error(estimate.elo, estimate.elo_error), llr.unwrap_or_default())
    }

    fn announce(&self, run: &RunDir) {
        let MatchSettings { players, games, sprt, seed, .. } = &self.settings;
        let described: Vec<_> =
            players.iter().map(|player| format!("{} ({})", player.name, player.limit)).collect();
        log::info!("{} vs {}", described[0], described[1..].join(", "));
        log::info!("run {}, seed {seed}", run.path().display());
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
        self.backend.warn_if_oversubscribed(players);
    }
}

impl State {
    fn new(settings: &MatchSettings) -> Self {
        let standings = Standings::new(settings.players.len().saturating_sub(1));
        Self { standings, forfeits: Forfeits::default(), pgn: None }
    }
}

fn first_pgn_mark(settings: &MatchSettings) -> Result<Option<PgnMark>> {
    let Some(path) = &settings.pgn else { return Ok(None) };
    let programs = settings.players.iter().filter_map(|player| Some(player.input()?.path));
    ensure!(
        !programs.chain(settings.conditions.book.clone()).any(|input| is_same_file(&input, path)),
        "{} is also an input of the match, and adding games would spoil it\n  give --pgn another name",
        path.display()
    );
    PgnFile::open(path)?.first_mark().map(Some)
}

fn open_book(settings: &MatchSettings) -> Result<Book> {
    Book::open_with(
        settings.conditions.book.as_deref(),
        settings.seed,
        settings.book_order,
        settings.book_tolerance,
    )
}
