use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _};
use temper_engine::internal::board::{Ending, FenError, Move, Position, perft};

use crate::support::{exchange_played_out, game, position, random_game};

fn oracle(position: &Position) -> Chess {
    position.fen().parse::<Fen>().unwrap().into_position(CastlingMode::Chess960).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn moves_and_their_results_agree_with_shakmaty(seed: u64) {
        for ours in random_game(seed) {
            let theirs = oracle(&ours);
            let uci = |mv: &shakmaty::Move| mv.to_uci(CastlingMode::Chess960).to_string();
            let expected: BTreeSet<String> = theirs.legal_moves().iter().map(uci).collect();
            let moves = ours.legal_moves();
            prop_assert_eq!(moves.len(), expected.len());
            prop_assert_eq!(moves.iter().map(|mv| mv.text(true)).collect::<BTreeSet<_>>(), expected);
            prop_assert_eq!(ours.in_check(), theirs.is_check());
            prop_assert_eq!(ours.has_insufficient_material(), theirs.is_insufficient_material());
            prop_assert_eq!(ours.to_shakmaty(), Some(theirs.clone()));
            for mv in theirs.legal_moves() {
                let after = Fen::from_position(&theirs.clone().play(mv).unwrap(), EnPassantMode::Legal).to_string();
                // Equality covers the incremental keys, pins and counters, against those made from scratch.
                prop_assert_eq!(ours.play(ours.parse_move(&uci(&mv)).unwrap()), position(&after));
            }
        }
    }

    #[test]
    fn a_fen_with_a_letter_changed_is_refused_or_playable(seed: u64, edits in prop::collection::vec((0..90usize, "[ -~é]"), 60)) {
        for (original, (at, letter)) in random_game(seed).into_iter().zip(edits) {
            let mut fen = original.fen();
            let at = at % fen.len();
            fen.replace_range(at..=at, &letter);
            if let Ok(parsed) = Position::from_fen(&fen) {
                prop_assert_eq!(position(&parsed.fen()), parsed);
                prop_assert_eq!(perft(&parsed, 2), perft(&parsed.mirrored(), 2));
            }
        }
    }
}

#[test]
fn is_legal_accepts_exactly_the_generated_moves() {
    for position in (0..6).flat_map(random_game).step_by(17) {
        let accepted = (0x8000..=u16::MAX).filter_map(Move::from_bits).filter(|&mv| position.is_legal(mv));
        assert_eq!(
            accepted.collect::<HashSet<_>>(),
            position.legal_moves().into_iter().collect(),
            "{position:?}"
        );
    }
}

#[test]
fn perft_matches_published_counts() {
    assert_eq!(perft(&Position::startpos(), 4), 197_281);
    assert_eq!(
        perft(&position("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -"), 3),
        97_862
    );
}

#[test]
fn the_960_starts_differ_and_518_is_standard() {
    assert_eq!(
        (0..960).map(|index| Position::chess960(index, index).key()).collect::<HashSet<_>>().len(),
        960
    );
    assert_eq!(Position::chess960(518, 518), Position::startpos());
    assert!(position("bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq -").is_chess960());
}

#[test]
fn odd_but_playable_positions_are_accepted() {
    let en_passant = position("4k3/8/8/3pP3/8/8/8/4K3 w - d6");
    assert_eq!(en_passant.legal_moves().len(), 7);
    assert!(en_passant.parse_move("e5d6").is_some());
    assert_eq!(position("4k3/8/8/8/8/8/8/R3K3 w KQkq e6").fen(), "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1");
    assert_eq!(position("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -").legal_moves().len(), 218);
}

#[test]
fn unplayable_positions_are_refused_with_the_cause() {
    assert_eq!(Position::from_fen("4k3/8/8/8/8/8/4R3/4K3 w - -"), Err(FenError::WaitingSideInCheck));
    assert_eq!(Position::from_fen("4k2P/8/8/8/8/8/8/4K3 w - -"), Err(FenError::PawnOnBackRank));
    assert_eq!(Position::from_fen("4k3/8/8/8/8/8/4K3 w - -"), Err(FenError::BoardShape));
    assert!(matches!(
        Position::from_fen("8/8/8/8/8/8/8/4K3 w - -"),
        Err(FenError::KingCount { kings: 0, .. })
    ));
}

#[test]
fn games_end_by_the_rules() {
    let (start, shuffle) = (Position::startpos().fen(), "g1f3 g8f6 f3g1 f6g8 ");
    assert_eq!(game(&start, shuffle).ending(), None);
    assert_eq!(game(&start, &shuffle.repeat(2)).ending(), Some(Ending::Repetition));
    assert_eq!(game("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8").ending(), Some(Ending::Checkmate));
    assert_eq!(game("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a7").ending(), Some(Ending::FiftyMoves));
    assert_eq!(game("7k/8/6K1/8/8/8/8/5Q2 w - -", "f1f7").ending(), Some(Ending::Stalemate));
}

#[test]
fn exchanges_know_of_pins_and_of_recaptures_that_promote() {
    for (fen, text, value) in [
        ("4k3/4p3/3p4/8/8/8/3R4/4RK2 w - -", "d2d6", 100),
        ("2r3k1/1P6/8/5b2/8/8/2R5/6K1 w - -", "c2c8", 500),
        ("2N3k1/1P6/8/5b2/8/8/8/6K1 b - -", "f5c8", -800),
        ("2Nr2k1/1P6/8/5b2/8/8/8/6K1 b - -", "f5c8", 100),
        ("2N3k1/KP5r/8/5b2/8/8/8/8 b - -", "f5c8", 300),
    ] {
        let position = position(fen);
        let mv = position.parse_move(text).unwrap();
        assert_eq!(exchange_played_out(&position, mv), value, "{fen}");
        assert!(position.see_at_least(mv, value) && !position.see_at_least(mv, value + 1), "{fen}");
    }
}
