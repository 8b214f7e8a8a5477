//! Takes one test from its builds to its verdict.

use anyhow::{Context, Result};

use super::identity;
use super::outcome::{Outcome, Stage, Verdict};
use super::queue::Entry;
use super::request::Request;
use crate::games::{Backend, Bench, BookOrder, GameSettings, Limit, Player};
use crate::io::interrupt;
use crate::io::progress::count;
use crate::io::seeds;
use crate::matches::{MatchOptions, MatchSettings, play_child};
use crate::subject::{Checkout, SavedPlayer, with_obeyed_limit};

const SIDES: [&str; 2] = ["new", "old"];

/// Any fault but Ctrl-C ends this test alone.
pub fn run(entry: &mut Entry, checkout: &Checkout, backend: &Backend) -> Result<()> {
    log::info!("Testing {} against {:.10}", entry.request.name, entry.request.base);
    let found = verdict(entry, checkout, backend);
    if found.is_err() {
        interrupt::check()?;
    }
    let verdict = found.unwrap_or_else(|error| {
        entry.outcome.error = Some(format!("{error:#}"));
        Verdict::Failed
    });
    log::info!("{}: {verdict}", entry.request.name);
    entry.outcome.verdict = Some(verdict);
    entry.save()
}

fn verdict(entry: &mut Entry, checkout: &Checkout, backend: &Backend) -> Result<Verdict> {
    let Request { commit, base, plan, .. } = entry.request.clone();
    let commits = [commit.as_ref(), Some(&base)];
    let [new, old] = [0, 1].map(|side| entry.folder.join(SIDES[side]));
    let built = |commit: Option<&String>, dir| {
        SavedPlayer::load(dir).or_else(|_| match commit {
            Some(commit) => checkout.build_commit(commit, dir),
            None => checkout.build_copy(&entry.working_tree(), dir),
        })
    };
    let sides = [built(commits[0], &new)?, built(commits[1], &old).context("the base")?];
    let players = [0, 1].map(|side| Player {
        options: plan.options.clone(),
        ..sides[side].clone().player(SIDES[side], plan.conditions.limit)
    });
    let has_begun = plan.stages().any(|(stage, _)| entry.folder.join(stage).exists());
    if !has_begun {
        let programs = sides.each_ref().map(|side| &side.program);
        let benches =
            [Bench::of(programs[0])?, Bench::of(programs[1])?].map(|it| it.map(|bench| bench.nodes));
        entry.outcome = Outcome { bench: benches[0], base_bench: benches[1], ..Outcome::default() };
        for (commit, bench) in
            commits.into_iter().zip(benches).filter_map(|(commit, bench)| Some((commit?, bench)))
        {
            if let Some(stated) =
                stated_bench(&checkout.message(commit)?).filter(|&stated| Some(stated) != bench)
            {
                let found = bench.map_or("prints no count".to_owned(), |nodes| format!("counts {nodes}"));
                entry.outcome.error =
                    Some(format!("the commit {commit:.10} says `Bench: {stated}`, but its bench {found}"));
                return Ok(Verdict::WrongBench);
            }
        }
        if benches[0] == benches[1] {
            entry.outcome.speed = benches[0].map(|_| identity::speed(programs)).transpose()?;
            if !plan.always_plays && identity::play_alike(&players, backend)? {
                return Ok(Verdict::Identical);
            }
        }
    }
    (entry.outcome.stages, entry.outcome.error) = Default::default();
    for (number, (stage, limit)) in (0..).zip(plan.stages()) {
        entry.save()?;
        let verdict = play(entry, &players, (stage, limit), seeds::derive(plan.seed, number), backend)?;
        if verdict != Verdict::Accepted {
            return Ok(verdict);
        }
    }
    Ok(Verdict::Accepted)
}

/// Plays one SPRT, or continues it.
fn play(
    entry: &mut Entry,
    players: &[Player; 2],
    (stage, limit): (&str, Limit),
    seed: u64,
    backend: &Backend,
) -> Result<Verdict> {
    let plan = &entry.request.plan;
    let players: Vec<_> =
        players.iter().map(|it| with_obeyed_limit(Player { limit, ..it.clone() })).collect::<Result<_>>()?;
    let cap = plan.games.map_or(String::new(), |games| format!(", in at most {} games", count(games)));
    log::info!("SPRT {} at {}{cap}", plan.sprt, players[0].limit);
    let settings = MatchSettings {
        conditions: GameSettings { limit: players[0].limit, ..plan.conditions.clone() },
        players,
        book_order: BookOrder::Shuffled,
        book_tolerance: None,
        games: plan.games,
        sprt: Some(plan.sprt),
        stop_when_clear: false,
        seed,
        pgn: None,
        options: MatchOptions { keeps_each_game: true, ..MatchOptions::default() },
    };
    let (limit, played) =
        (settings.conditions.limit.to_string(), play_child(&entry.folder.join(stage), settings, backend)?);
    played.warn_of_copies();
    // Its first line names the players.
    let text = played.to_string().lines().skip(1).collect::<Vec<_>>().join("\n");
    entry.outcome.stages.push(Stage {
        limit,
        text,
        figures: serde_json::from_value(serde_json::to_value(&played)?)?,
    });
    Ok(played.verdict.map_or(Verdict::Undecided, Verdict::from))
}

/// The count in the last line that reads `Bench: 1234567`, in any letter case and with any grouping of its digits.
fn stated_bench(message: &str) -> Option<u64> {
    let count_in = |line: &str| {
        let line = line.trim().to_lowercase();
        let rest =
            line.strip_prefix("bench")?.trim_start_matches([':', '=', ' ', '\t']).trim_end_matches("nodes");
        rest.replace([',', '.', '_', '\'', ' '], "").parse().ok()
    };
    message.lines().rev().find_map(count_in)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_of_its_own_states_the_bench() {
        for (message, stated) in [
            ("Prune more\n\nBench: 123\n", Some(123)),
            ("Bench: 5\n\nbench 1,234,567 nodes\r\nSigned-off-by: A", Some(1_234_567)),
            ("Bench 3 more positions\n\nThe bench: 7 seconds", None),
        ] {
            assert_eq!(stated_bench(message), stated, "{message}");
        }
    }
}
