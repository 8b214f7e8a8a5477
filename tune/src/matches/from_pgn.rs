//! The figures of a match from its PGN, whichever runner wrote it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Summary;
use super::standings::Tally;
use crate::formats::pgn::{self, GameText};
use crate::formats::{self, GameHash, Skip, Tolerance};
use crate::games::pgn::is_forfeit;
use crate::io;

/// Players named in a message.
const MAX_LISTED: usize = 8;

struct Entry {
    /// White's name, then Black's.
    names: [String; 2],
    ratings: [Option<f64>; 2],
    round: String,
    /// The key of the position where the book ended.
    opening: u64,
    /// A hash of all the moves.
    moves: u64,
    /// White's. An unfinished game still takes its place in a pair, so that its partner gets no other.
    half_points: Option<usize>,
    forfeit: bool,
}

/// From the side of `player`; by default, of the one that the games were about, or else of the first.
pub fn summarise_pgn(path: &Path, player: Option<&str>, tolerance: Tolerance) -> Result<Summary> {
    let entries = read(path, tolerance)?;
    let pairs = pair_up(&entries);
    let mut field = Field::default();
    let mut seen = HashSet::new();
    for entry in &entries {
        let Some((tally, points)) = field.enter(entry) else { continue };
        tally.outcomes[points] += 1;
        tally.unpaired[points] += 1;
        tally.forfeits += u64::from(entry.forfeit);
        tally.copies += u64::from(!seen.insert((&entry.names, entry.moves)));
    }
    let mut twins = HashSet::new();
    for [first, second] in pairs.iter().map(|pair| pair.map(|at| &entries[at])) {
        if let (Some(one), Some((tally, other))) =
            (field.enter(first).map(|(_, points)| points), field.enter(second))
        {
            tally.pentanomial.add(one + other);
            tally.unpaired[one] -= 1;
            tally.unpaired[other] -= 1;
            let is_twin = first.moves == second.moves && one + other == 2;
            let names: BTreeSet<_> = first.names.iter().collect();
            tally.twins += u64::from(is_twin && twins.insert((names, first.moves)));
        }
    }
    let us = match player.or_else(|| main_player(&entries, &pairs)) {
        Some(name) => *field.places.get(name).with_context(|| {
            format!("{name:?} finished no game in this file, whose players are {}", listed(&entries))
        })?,
        None => 0,
    };
    let mut summary = Summary::of_results(&field.players, &field.results, us);
    summary.is_tournament &= player.is_none();
    let unpaired = summary.total.games - 2 * summary.total.pentanomial.pairs();
    if unpaired > 0 && !summary.is_tournament {
        log::warn!(
            "{unpaired} games have no finished partner with colours swapped; \
             they count as wins, draws and losses and in the standings, but not towards the Elo"
        );
    }
    Ok(summary)
}

/// The players and encounters of the finished games, in the order that they first appear.
#[derive(Default)]
struct Field<'a> {
    players: Vec<(&'a str, Option<f64>)>,
    places: HashMap<&'a str, usize>,
    results: Vec<([usize; 2], Tally)>,
    encounters: HashMap<[usize; 2], usize>,
}

impl<'a> Field<'a> {
    /// The tally of a finished game's encounter, and the game's half points from that tally's side.
    fn enter(&mut self, entry: &'a Entry) -> Option<(&mut Tally, usize)> {
        let points = entry.half_points?;
        let [white, black] = [0, 1].map(|side| {
            *self.places.entry(&entry.names[side]).or_insert_with(|| {
                self.players.push((&entry.names[side], entry.ratings[side]));
                self.players.len() - 1
            })
        });
        let players = [white.min(black), white.max(black)];
        let encounter = *self.encounters.entry(players).or_insert_with(|| {
            self.results.push((players, Tally::default()));
            self.results.len() - 1
        });
        Some((&mut self.results[encounter].1, if white < black { points } else { 2 - points }))
    }
}

fn read(path: &Path, tolerance: Tolerance) -> Result<Vec<Entry>> {
    let name = io::display_name(path);
    let (mut entries, mut tally) = (Vec::new(), formats::Tally::default());
    pgn::each_game(path, |file, game| match entry(&game) {
        Ok(entry) => {
            match entry.half_points {
                Some(_) => tally.keep(),
                None => tally.skip(game.line, Skip::filtered("unfinished game")),
            }
            entries.push(entry);
        }
        Err(Skip { reason, fault: Some(fault) }) if file != name => {
            tally.skip(game.line, Skip::bad(reason, format!("{fault}, in {file}")));
        }
        Err(skip) => tally.skip(game.line, skip),
    })?;
    log::info!("{name}: {tally}");
    tally.enforce(&name, tolerance)?;
    ensure!(entries.iter().any(|entry| entry.half_points.is_some()), "{name} has no finished game");
    Ok(entries)
}

fn entry(text: &GameText) -> Result<Entry, Skip> {
    let game = text.parse()?;
    let tag = |name| game.headers.tag(name).unwrap_or_default().trim();
    let names = ["White", "Black"].map(|name| tag(name).to_owned());
    if names[0] == names[1] {
        return Err(Skip::bad("players not told apart", format!("White and Black are both {:?}", names[0])));
    }
    let out_of_book = game.plies.iter().find(|ply| !ply.book).map_or(game.end, |ply| ply.before);
    Ok(Entry {
        names,
        ratings: ["WhiteElo", "BlackElo"]
            .map(|name| tag(name).parse().ok().filter(|elo: &f64| elo.is_normal())),
        round: tag("Round").split('.').next().unwrap_or_default().to_owned(),
        opening: out_of_book.key(),
        moves: GameHash::of_positions(game.plies.iter().map(|ply| &ply.before).chain([&game.end])),
        half_points: game.headers.result.map(|score| (2.0 * score).round() as usize),
        forfeit: is_forfeit(tag("Termination")),
    })
}

/// Runners write games as they finish, so partners need not be neighbours. Most give them one
/// round number; what that leaves over is paired by opening alone.
fn pair_up(entries: &[Entry]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    let left = pair_by(entries, 0..entries.len(), &mut pairs, |entry| (entry.opening, &entry.round));
    pair_by(entries, left, &mut pairs, |entry| entry.opening);
    pairs
}

/// Pairs each game with the earliest one that has its key and the colours swapped. Returns the rest.
fn pair_by<'a, K: Hash + Eq>(
    entries: &'a [Entry],
    candidates: impl IntoIterator<Item = usize>,
    pairs: &mut Vec<[usize; 2]>,
    key: impl Fn(&'a Entry) -> K,
) -> Vec<usize> {
    let mut waiting: HashMap<_, std::collections::VecDeque<usize>> = HashMap::new();
    for at in candidates {
        let entry = &entries[at];
        let [white, black] = &entry.names;
        match waiting.get_mut(&(key(entry), black, white)).and_then(|queue| queue.pop_front()) {
            Some(partner) => pairs.push([partner, at]),
            None => waiting.entry((key(entry), white, black)).or_default().push_back(at),
        }
    }
    let mut left: Vec<_> = waiting.into_values().flatten().collect();
    left.sort_unstable();
    left
}

/// The player who is in every game. If two are, the one that usually has White first in a pair,
/// as runners arrange for the first player.
fn main_player<'a>(entries: &'a [Entry], pairs: &[[usize; 2]]) -> Option<&'a str> {
    let in_every_game = |name: &&String| entries.iter().all(|entry| entry.names.contains(name));
    let opens = |name: &&String| pairs.iter().filter(|pair| entries[pair[0]].names[0] == **name).count();
    entries[0].names.iter().rev().filter(in_every_game).max_by_key(opens).map(String::as_str)
}

fn listed(entries: &[Entry]) -> String {
    let mut games: BTreeMap<&str, usize> = BTreeMap::new();
    entries.iter().flat_map(|entry| &entry.names).for_each(|name| *games.entry(name).or_default() += 1);
    let mut names: Vec<_> = games.keys().copied().collect();
    names.sort_by_key(|name| std::cmp::Reverse(games[name]));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| format!("{name:?}")).collect();
    shown.join(", ") + if names.len() > MAX_LISTED { ", …" } else { "" }
}
