use super::*;
use crate::formats::pgn::Game;

const TAGS: &str = "[Event \"A \\\"B\\\" [C]\"]\n[Result \"1-0\"]\n";
const MOVES: &str =
    "1. e4 d5 2. e5 f5 3. exf6 Nc6 4. fxg7 Bd7 5. gxh8=Q e6 6. Bb5 Qe7 7. Ba4 b6 8. Nf3 O-O-O";

fn parse_all(text: &str) -> Vec<Result<Game, Skip>> {
    let text = Source::from_bytes("file", text).unwrap().into_text().unwrap();
    pgn::games(text).map(|game| game.unwrap().parse()).collect()
}

fn only_game(text: &str) -> Game {
    let [game] = parse_all(text).try_into().unwrap();
    game.unwrap()
}

fn fault(movetext: &str) -> String {
    let games = parse_all(&format!("{TAGS}\n1. d4 1-0\n\n{TAGS}\n{movetext}\n\n{TAGS}\n1. c4 1-0"));
    assert!(games.len() == 3 && games[0].is_ok() && games[2].is_ok(), "{games:?}");
    games[1].as_ref().unwrap_err().to_string()
}

fn filtered(text: &str, games: GameFilter) -> Vec<Record> {
    read_with(text, &ReadOptions { games, ..ReadOptions::default() }).unwrap().0
}

#[test]
fn every_resaving_gives_the_same_games() {
    let clean = format!("{TAGS}\n{MOVES} 1-0\n");
    let end = only_game(&clean).end;
    assert_eq!(end.fen(), "2kr1bnQ/p1pbq2p/1pn1p3/3p4/B7/5N2/PPPP1PPP/RNBQK2R w KQ - 2 9");
    let with_moves = |moves: &str| format!("{TAGS}\n{moves} 1-0\n");
    let savings = [
        format!("{TAGS}\n\n{MOVES} 1-0\n"),
        format!("{TAGS}{MOVES} 1-0"),
        format!("My games\n2024 (all\n\n{clean}\nThe end\n"),
        format!("% escape\n; note\n{clean}"),
        format!("{MOVES} 1-0\n"),
        format!("{TAGS}\n{MOVES}\n"),
        clean.replace(' ', " \t ").replace('\n', "  \r\n\r\n  "),
        clean.replace("\"1-0\"", "“1–0”").replace('-', "–"),
        clean.replace("\"1-0\"", "1-0"),
        clean.to_lowercase(),
        clean.to_uppercase(),
        with_moves(&MOVES.replace(' ', "\n\n")),
        with_moves(&MOVES.replace(". ", ".").replace('O', "0").replace('=', "")),
        with_moves(&MOVES.replace('N', "♘").replace('B', "♝").replace("exf6", "exf6 e.p.")),
        with_moves(&MOVES.replace(
            "d5",
            "{a ( comment\n\n[%clk 0:01]} 1... d5!? $1 +- (1... c5 (1... e5 {)}) 2. Nf3) ; no (\n",
        )),
        with_moves("e2e4 d7-d5 e4e5 f7f5 e5xf6 Nb8-c6 f6g7 c8d7 g7h8q e7e6 f1b5 d8e7 b5a4 b7b6 g1f3 e8c8"),
    ];
    for saving in savings {
        let games = parse_all(&saving.repeat(2));
        let gist: Vec<_> =
            games.iter().map(|game| game.as_ref().map(|game| (game.end, game.headers.result))).collect();
        assert_eq!(gist, [Ok((end, Some(1.0))); 2], "{saving}");
    }
    assert_eq!(only_game(&clean).headers.tag("event"), Some("A \"B\" [C]"));
}

#[test]
fn a_broken_game_is_skipped_with_its_number_and_cause() {
    assert_eq!(fault("1. e4 e5 2. Ke3 Nc6 *"), "game 2: illegal move 2. Ke3");
    assert_eq!(fault("1. d4 a6 2. Nf3 a5 3. Nd2 1-0"), "game 2: ambiguous move 3. Nd2");
    assert_eq!(fault("1. e4 e5 2. Sf3 Sc6 3. d4 1-0"), "game 2: \"Sf3\" is not a move");
    assert_eq!(fault("1. e4 {never closed e5 1-0"), "game 2: a comment lacks its closing }");
    assert_eq!(fault("1. e4 (1. d4 e5 1-0"), "game 2: a variation lacks its closing )");
    assert_eq!(fault("1. e4 e5 0-1"), "game 2: the Result tag and the result after the moves differ");
    assert_eq!(fault("1. d3 e6 2. bd2 bb4 3. h3 bc3 4. bxc3 1-0"), "game 2: ambiguous move 4. bxc3");
    assert!(
        fault(&format!("1. e4 {}{} 1-0", "(1. d4 ".repeat(100_000), ")".repeat(100_000)))
            .contains("limit of 1000")
    );
}

#[test]
fn comments_without_a_score_give_no_centipawns() {
    let game = only_game("1. e4 {/0 0.001s} e5 {+M3/9 0.1s} 2. Nf3 {book} 1-0");
    let plies: Vec<_> = game.plies.iter().map(|ply| (ply.score, ply.book)).collect();
    assert_eq!(plies, [(None, false), (None, false), (None, true)]);
}

#[test]
fn scores_belong_to_the_right_position_and_side() {
    let scores = |movetext: &str| only_game(movetext).plies.iter().map(|ply| ply.score).collect::<Vec<_>>();
    assert_eq!(scores("1. e4 {+0.31/14 0.2s} e5 {-0.25/9 1s} 2. d4 *"), [Some(31), Some(25), None]);
    assert_eq!(scores("1. e4 {wv=0.31} e5 {d=4, wv=0.25, n=1} 2. d4 *"), [Some(31), Some(25), None]);
    assert_eq!(
        scores("1. e4 { [%eval 0.31] } e5 {?!} { [%eval -0.4] } 2. d4 *"),
        [None, Some(31), Some(-40)]
    );
    assert_eq!(
        scores(&format!("1. e4 {{pv={}, wv=1.5}} (1. d4 {{wv=9.0}}) *", "e4 ".repeat(20_000))),
        [Some(150)]
    );
}

#[test]
fn unfinished_games_and_variants_are_counted_and_not_bad() {
    let text = "[Variant \"Antichess\"]\n1. e3 b5 2. K@a4 1-0\n\n[Result \"*\"]\n1. e4 *\n\n[Variant \"Chess 960\"]\n1. e4 0-1\n";
    let (read, summary) =
        read_with(text, &ReadOptions { tolerance: Tolerance::Strict, ..ReadOptions::default() }).unwrap();
    assert_eq!(
        (labels(&read), summary.games_kept(), summary.games_skipped()),
        (vec![(Some(0.0), None)], 1, 2)
    );
}

#[test]
fn the_board_overrules_a_wrong_result_and_a_null_move_ends_the_game() {
    let (read, summary) = read_with("1. f3 e5 2. g4 Qh4# 1-0", &ReadOptions::default()).unwrap();
    assert_eq!(labels(&read), [(Some(0.0), None); 3]);
    assert!(summary.warnings()[0].contains("overrules the stated result in 1 "));
    assert_eq!(only_game("1. e4 e5 2. -- d5 3. exd5 1-0").plies.len(), 2);
}

#[test]
fn only_quiet_positions_out_of_the_book_are_taken() {
    // Skipped: the book move, a capture, a pawn left hanging (4...h6), a move that checks, and the reply in check.
    let text = "1. e4 {book} e5 2. Nf3 a6 3. Nxe5 Qe7 4. Nf3 h6 5. d3 Qb4+ 6. c3 Qa5 1-0";
    let moves = |filter| {
        filtered(text, filter).iter().map(|record| record.played.unwrap().text(false)).collect::<Vec<_>>()
    };
    assert_eq!(moves(GameFilter::default()), ["e7e5", "g1f3", "a7a6", "d8e7", "e5f3", "d2d3", "b4a5"]);
    assert_eq!(
        moves(GameFilter { min_ply: 2, max_ply: Some(5), ..GameFilter::default() }),
        ["g1f3", "a7a6", "d8e7"]
    );
    let games = GameFilter { keep_book: true, ..GameFilter::default() };
    let everything = ReadOptions { games, tactical: Some(Tactical::Keep), ..ReadOptions::default() };
    assert_eq!(read_with(text, &everything).unwrap().0.len(), 12);
    let capped = |seed| moves(GameFilter { per_game: Some(3), seed, ..GameFilter::default() });
    assert!(capped(1).len() == 3 && capped(1) == capped(1) && capped(1) != capped(2));
}

#[test]
fn games_are_filtered_by_rating_and_termination() {
    let game = |tags: &str, first: &str| format!("[Event \"?\"]\n{tags}\n\n1. {first} 1-0\n\n");
    let text = game("[WhiteElo \"2500\"][BlackElo \"2300\"][Termination \"Time forfeit\"]", "a3")
        + &game("[WhiteElo \"2500\"][BlackElo \"1900\"][Termination \"adjudication\"]", "b3")
        + &game("[WhiteElo \"?\"]", "c3");
    let files = |filter| {
        filtered(&text, filter).iter().map(|record| record.played.unwrap().from().file()).collect::<Vec<_>>()
    };
    assert_eq!(files(GameFilter { min_rating: Some(2300), ..GameFilter::default() }), [0]);
    assert_eq!(files(GameFilter { max_rating: Some(2500), ..GameFilter::default() }), [0, 1]);
    assert_eq!(
        files(GameFilter { skipped_terminations: vec!["TIME".into()], ..GameFilter::default() }),
        [1, 2]
    );
    assert_eq!(files(GameFilter { terminations: vec!["normal".into()], ..GameFilter::default() }), [2]);
}
