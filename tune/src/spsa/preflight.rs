//! Checks before the run: whether the book will do, how long a game takes, and which parameters seldom act.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::optimizer::Plan;
use super::parameter::{MIN_INTEGER_PROBE, Parameter};
use super::target::Target;
use crate::games::{Book, Executor, GameRecord, Job, Limit, Opening, Player, Rules};
use crate::io::interrupt::Interrupted;
use crate::io::progress::{Progress, count};

/// A book with fewer lines than this is refused if each would be played more than a few times.
const TINY_BOOK: u64 = 100;
const TINY_BOOK_REPEATS: u64 = 4;
/// The engine plays out this many openings, and the samples are taken from all stages of these lines.
const LINES: u64 = 4;
const SAMPLES_PER_LINE: usize = 4;
/// Each sample is searched for a few moves in a row, since some parameters act only through warm tables.
const SAMPLE_MOVES: u32 = 6;
/// A parameter is tried this share of its range to either side, which is as far as the widest probes reach.
const REACH: f64 = 0.3;
/// It is tuned only if that changes so many of the samples. One that acts only at depths which these searches seldom
/// reach would drift, and the drift would count in longer games.
const FEWEST_CHANGED_SAMPLES: usize = 3;
/// Temper's parameters that act only on a clock.
const TIME_PREFIX: &str = "time_";
const MICROS_PER_SECOND: f64 = 1e6;

pub struct Findings {
    /// On one thread.
    pub seconds_per_game: f64,
    /// For each tuned parameter, whether it changed too few searches; or why that cannot be known.
    pub idle: Result<Vec<bool>, &'static str>,
}

struct Sampler<'a> {
    target: &'a Target,
    player: Arc<Player>,
    starts: Vec<f64>,
    rules: Rules,
    executor: Executor<'a>,
}

/// A few searches, and what they gave with the starting values.
struct Sample {
    opening: Opening,
    moves: u32,
    expected: GameRecord,
}

pub fn check_book(book: &Book, plan: &Plan) -> Result<()> {
    let pairs = plan.games() / 2;
    let Some(size) = book.size().filter(|&size| size < pairs) else { return Ok(()) };
    let shortage = format!("the book has {} openings for {} pairs", count(size), count(pairs));
    ensure!(
        size >= TINY_BOOK || pairs <= size * TINY_BOOK_REPEATS,
        "{shortage}: these would be duplicate games\n  use a larger book, or drop --book for the built-in openings"
    );
    log::warn!(
        "{shortage}, so each is played up to {} times; near-duplicate games overstate the evidence",
        count(pairs.div_ceil(size))
    );
    Ok(())
}

pub fn note_narrow_probes(target: &Target) {
    for parameter in
        target.tuned().filter(|parameter| parameter.integer && parameter.c_end < MIN_INTEGER_PROBE)
    {
        log::info!(
            "note: {} is an integer with a probe size of {}; at least {MIN_INTEGER_PROBE} is used, so that the sides differ",
            parameter.name,
            parameter.c_end
        );
    }
}

pub fn sample_searches(target: &Target, book: &Book, rules: Rules, threads: usize) -> Result<Findings> {
    let starts = target.tuned().map(|parameter| parameter.start).collect();
    let player = Arc::new(target.player.clone());
    let mut sampler = Sampler { target, player, starts, rules, executor: Executor::local(threads) };
    let timed_game = target.player.limit.seconds_per_game();
    match timed_game {
        // Our engine on a clock searches as it does under as many nodes, except that it then repeats itself.
        Some(_) if target.player.is_in_process() => sampler.switch_to_nodes(book.opening(0))?,
        Some(seconds_per_game) => return Ok(Findings { seconds_per_game, idle: Err("the games are timed") }),
        None => {}
    }
    let lines = (0..LINES).map(|index| sampler.job(&sampler.starts, book.opening(index), None)).collect();
    let lines = sampler.play(lines)?;
    if let Some(fault) = lines.iter().find_map(|line| line.fault.as_ref())
        && lines.iter().all(|line| line.moves.is_empty())
    {
        bail!("{} cannot search with the starting values: it {fault}", target.player.name);
    }
    let micros: u64 = lines.iter().flat_map(|line| &line.moves).map(|played| played.micros).sum();
    let seconds_per_game = timed_game.unwrap_or(micros as f64 / MICROS_PER_SECOND / LINES as f64);
    Ok(Findings { seconds_per_game, idle: sampler.find_idle(&lines)? })
}

impl Sampler<'_> {
    /// Self-play from `opening`, cut short after `moves` moves.
    fn job(&self, values: &[f64], opening: Opening, moves: Option<u32>) -> Job {
        let seat = self.target.seat(&self.player, values);
        let max_moves = moves.or(self.rules.max_moves);
        Job::self_play(seat, vec![opening], Rules { max_moves, ..self.rules.clone() })
    }

    fn play(&mut self, jobs: Vec<Job>) -> Result<Vec<GameRecord>> {
        let mut records = Vec::new();
        for job in jobs {
            self.executor.submit(job);
        }
        while self.executor.in_flight() > 0 {
            records.extend(self.executor.next()?.ok_or(Interrupted)?.games);
        }
        Ok(records)
    }

    fn switch_to_nodes(&mut self, opening: Opening) -> Result<()> {
        let records = self.play(vec![self.job(&self.starts, opening, Some(SAMPLE_MOVES))])?;
        let moves = &records[0].moves;
        let nodes = (moves.iter().map(|played| played.nodes).sum::<u64>() / moves.len().max(1) as u64).max(1);
        self.player = Arc::new(Player { limit: Limit::Nodes(nodes), ..self.target.player.clone() });
        Ok(())
    }

    fn find_idle(&mut self, lines: &[GameRecord]) -> Result<Result<Vec<bool>, &'static str>> {
        let samples = self.samples(lines)?;
        let (first, unchanged) = (&samples[1], [self.starts.clone()]);
        if self.changes(first, &unchanged)?[0] {
            return Ok(Err("the engine does not repeat its searches"));
        }
        let progress = Progress::new(
            "trial searches, to find the parameters that change nothing",
            Some(samples.len() as u64),
        );
        let is_on_clock = self.target.player.limit.parts().clock.is_some();
        let changes_needed = |tuned: &Parameter| match is_on_clock && tuned.name.starts_with(TIME_PREFIX) {
            true => 0,
            false => FEWEST_CHANGED_SAMPLES,
        };
        let mut needed: Vec<_> = self.target.tuned().map(changes_needed).collect();
        for sample in &samples {
            let suspects: Vec<_> = (0..needed.len()).filter(|&index| needed[index] > 0).collect();
            let idle = self.still_idle(suspects.clone(), sample, false)?;
            let idle = self.still_idle(idle, sample, true)?;
            suspects.into_iter().filter(|index| !idle.contains(index)).for_each(|index| needed[index] -= 1);
            progress.add(1);
        }
        Ok(Ok(needed.into_iter().map(|changes| changes > 0).collect()))
    }

    /// The first is a single move, which clears most parameters cheaply.
    fn samples(&mut self, lines: &[GameRecord]) -> Result<Vec<Sample>> {
        let mut starts = vec![(lines[0].opening.clone(), 1)];
        for stage in 0..SAMPLES_PER_LINE {
            for line in lines {
                let mut opening = line.opening.clone();
                for played in &line.moves[..line.moves.len() * stage / SAMPLES_PER_LINE] {
                    opening.moves = format!("{} {}", opening.moves, played.uci).trim_start().to_owned();
                }
                starts.push((opening, SAMPLE_MOVES));
            }
        }
        let jobs =
            starts.iter().map(|(opening, moves)| self.job(&self.starts, opening.clone(), Some(*moves)));
        let records = self.play(jobs.collect())?;
        let sample = |((opening, moves), expected)| Sample { opening, moves, expected };
        Ok(starts.into_iter().zip(records).map(sample).collect())
    }

    /// Moves all suspects at once, and splits only the groups that change the sample.
    fn still_idle(&mut self, suspects: Vec<usize>, sample: &Sample, upward: bool) -> Result<Vec<usize>> {
        let moved = |tuned: &Parameter| {
            let reach = (REACH * tuned.range()).max(if tuned.integer { 1.0 } else { 0.0 });
            tuned.round(tuned.start + if upward { reach } else { -reach })
        };
        let moved: Vec<f64> = self.target.tuned().map(moved).collect();
        let mut idle = Vec::new();
        let mut groups = if suspects.is_empty() { Vec::new() } else { vec![&suspects[..]] };
        while !groups.is_empty() {
            let with_moved = |group: &&[usize]| {
                let mut values = self.starts.clone();
                group.iter().for_each(|&index| values[index] = moved[index]);
                values
            };
            let changes = self.changes(sample, &groups.iter().map(with_moved).collect::<Vec<_>>())?;
            let mut halves = Vec::new();
            for (group, changed) in groups.into_iter().zip(changes) {
                if !changed {
                    idle.extend(group);
                } else if group.len() > 1 {
                    halves.extend(group.chunks(group.len().div_ceil(2)));
                }
            }
            groups = halves;
        }
        Ok(idle)
    }

    /// Whether each setting searches the sample differently.
    fn changes(&mut self, sample: &Sample, settings: &[Vec<f64>]) -> Result<Vec<bool>> {
        let searches = |record: &GameRecord| -> Vec<_> {
            record
                .moves
                .iter()
                .map(|played| (played.uci.clone(), played.score, played.depth, played.nodes))
                .collect()
        };
        let jobs = settings.iter().map(|values| self.job(values, sample.opening.clone(), Some(sample.moves)));
        let records = self.play(jobs.collect())?;
        Ok(records.iter().map(|record| searches(record) != searches(&sample.expected)).collect())
    }
}
