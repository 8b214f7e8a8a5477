use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use temper_engine::internal::board::{Ending, Game, Position};
use temper_engine::internal::{Engine, Limits, Tunable};
use temper_params::{Eval, ParamFile, ParamSet};

use crate::support::{game, position, random_game};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code, reason = "an allocator has no safe form")]
// SAFETY: both methods pass their arguments on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn nodes(nodes: u64) -> Limits {
    Limits { nodes: Some(nodes), ..Limits::default() }
}

#[test]
fn the_search_allocates_only_its_result() {
    for eval in [Eval::Hand, Eval::Network] {
        let mut set = ParamSet::builtin();
        set.choice = set.choice.switched_to(eval);
        let (mut engine, game) = (Engine::new(&set, 1), Game::new(Position::startpos()));
        let before = ALLOCATIONS.get();
        let outcome = engine.search(&game, &nodes(200_000));
        assert_eq!(ALLOCATIONS.get() - before, 1, "only the returned line");
        assert!(outcome.depth > 8);
    }
}

#[test]
fn mates_are_found_at_their_distance() {
    for (fen, moves) in [
        ("7k/8/6K1/8/8/8/8/R7 w - -", 1),
        ("7k/8/8/5K2/8/8/8/R7 w - -", 2),
        ("7k/8/6K1/8/8/8/8/R7 b - -", -1),
        ("R6k/8/6K1/8/8/8/8/8 b - -", 0),
    ] {
        let outcome = Engine::compiled(1).search(&game(fen, ""), &nodes(50_000));
        assert_eq!(outcome.score.mate_in_moves(), Some(moves), "{fen}");
    }
}

#[test]
fn a_lost_side_takes_a_perpetual_check_or_the_fifty_move_rule() {
    for fen in ["6k1/6p1/8/7Q/8/7K/qr6/rr6 w - -", "4k3/8/8/8/8/8/8/Q3K3 b - - 98 90"] {
        let outcome = Engine::compiled(1).search(&game(fen, ""), &nodes(50_000));
        assert_eq!(outcome.score.centipawns(), Some(0), "{fen}");
    }
}

#[test]
fn a_win_is_not_put_off_by_checks_that_return_to_the_root() {
    let game = game("1n2rr2/1pk3pp/pNn2p2/2N1p3/8/6P1/PP2PPKP/2RR4 w - -", "");
    let best = Engine::compiled(4).search(&game, &nodes(300_000)).best_move;
    assert_eq!(best, game.position().parse_move("c5a4"));
}

#[test]
fn a_lone_king_gets_mated() {
    for fen in ["8/8/8/4k3/8/8/8/KR6 w - -", "8/8/8/4k3/8/8/8/KBN5 w - -"] {
        let (mut engine, mut game) = (Engine::compiled(4), game(fen, ""));
        while game.ending().is_none() {
            game.push(engine.search(&game, &nodes(100_000)).best_move.unwrap());
        }
        assert_eq!(game.ending(), Some(Ending::Checkmate), "{fen}");
    }
}

#[test]
fn a_cleared_engine_repeats_itself() {
    let (mut engine, game) = (Engine::compiled(1), Game::new(Position::startpos()));
    let first = engine.search(&game, &nodes(30_000));
    assert_ne!(engine.search(&game, &nodes(30_000)), first);
    engine.clear();
    assert_eq!(engine.search(&game, &nodes(30_000)), first);
}

#[test]
fn any_margins_within_their_ranges_give_a_legal_line_within_the_limit() {
    let (mut set, mut random) = (ParamSet::builtin(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut engine = Engine::compiled(1);
    for position in
        (0..12).flat_map(random_game).step_by(23).filter(|position| !position.legal_moves().is_empty())
    {
        for element in set.clone().elements().iter().filter(|element| element.file == ParamFile::Search) {
            set.set(&element.name, if random.random() { element.min } else { element.max }).unwrap();
        }
        engine.set_params(Tunable::new(&set));
        let (mut game, limit) = (Game::new(position), random.random_range(1..20_000));
        let outcome = engine.search(&game, &nodes(limit));
        assert!(outcome.nodes <= limit + 1 && outcome.pv.first().copied() == outcome.best_move);
        for (ply, mv) in outcome.pv.into_iter().enumerate() {
            assert!(game.position().is_legal(mv) && (ply == 0 || game.ending().is_none()), "{position:?}");
            game.push(mv);
        }
    }
}

#[test]
fn every_search_parameter_changes_some_search() {
    let (builtin, mut engine) = (ParamSet::builtin(), Engine::compiled(1));
    let games: Vec<Game> = include_str!("../../src/uci/bench.fen").lines().map(|fen| game(fen, "")).collect();
    let mut search = |set: &ParamSet, (game, depth)| {
        engine.set_params(Tunable::new(set));
        engine.clear();
        engine.search(game, &Limits { depth: Some(depth), ..Limits::default() })
    };
    // The last positions are endings, where the parameters of deep nodes are cheap to reach.
    let cases = games.iter().zip([9; 8]).chain(games.iter().rev().zip([16; 4]));
    let usual: Vec<_> = cases.map(|case| (case, search(&builtin, case))).collect();
    // Those of the clock have a test of their own, beside the time budget.
    for element in
        builtin.elements().iter().filter(|it| it.file == ParamFile::Search && !it.name.starts_with("time_"))
    {
        let changes = |value| {
            let mut set = builtin.clone();
            set.set(&element.name, value).unwrap();
            value != element.value && usual.iter().any(|(case, outcome)| search(&set, *case) != *outcome)
        };
        assert!([element.min, element.max].into_iter().any(changes), "nothing reads {}", element.name);
    }
}

#[test]
fn pruning_hides_no_short_mate() {
    // A zugzwang after a sacrifice, and an underpromotion, with pruning at its boldest.
    for fen in ["kbK5/pp6/1P6/8/8/8/8/R7 w - -", "8/5P1k/5K2/8/8/8/8/8 w - -"] {
        let mut set = ParamSet::builtin();
        set.set("rfp_margin", 20).unwrap();
        set.set("rfp_max_depth", 14).unwrap();
        set.set("nmp_verify_depth", 24).unwrap();
        let depth = 3 * set.get("full_width_divisor").unwrap();
        let outcome =
            Engine::new(&set, 1).search(&game(fen, ""), &Limits { depth: Some(depth), ..Limits::default() });
        assert_eq!(outcome.score.mate_in_moves(), Some(2), "{fen}");
    }
}

#[test]
fn the_quiet_leaf_follows_the_exchange() {
    let leaf = Engine::compiled(1).quiet_leaf(&position("4k3/pp6/4p3/3q4/4P3/8/PP6/4K3 w - - 0 1"));
    assert_eq!(leaf.fen(), "4k3/pp6/8/3p4/8/8/PP6/4K3 w - - 0 2");
}
