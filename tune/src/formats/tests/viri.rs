use temper_engine::internal::board::Role;
use viriformat::chess::board::{Board, DrawType, GameOutcome, WinType};
use viriformat::dataformat::Game;

use super::binary::random_games;
use super::round_trip::written;
use super::*;
use crate::formats::output::OutputFormat;

/// Standard, Chess960 and double Chess960 games, which between them have every kind of move.
fn games() -> Vec<Vec<Record>> {
    let game = |seed: u64| {
        let rank = seed as usize * 7 % 960;
        let (white, black) = [(518, 518), (rank, rank), (rank, 959 - rank)][seed as usize % 3];
        let result = Some((seed / 3 % 3) as f32 / 2.0);
        random_records(Position::chess960(white, black), seed)
            .into_iter()
            .map(|it| Record { result, ..it })
            .collect()
    };
    let games: Vec<Vec<Record>> = (0..300).map(game).collect();
    let has = |test: &dyn Fn(&Position, Move) -> bool| {
        games.iter().flatten().any(|record| test(&record.position, record.played.unwrap()))
    };
    assert!(has(&|_, mv| mv.is_en_passant()));
    assert!(
        [true, false].iter().all(|&is_960| has(&|at, mv| mv.is_castling() && at.is_chess960() == is_960))
    );
    assert!(Role::ALL[1..5].iter().all(|&role| has(&|_, mv| mv.promotion() == Some(role))));
    games
}

/// Its FEN reader has one spelling of castling for each variant.
fn their_board(position: &Position) -> Board {
    let mut board = Board::new();
    board.set_from_fen(&position.fen(), position.is_chess960()).unwrap();
    board
}

fn gist(records: &[Record]) -> impl PartialEq + use<> {
    records
        .iter()
        .map(|record| (record.position, record.result, record.score, record.played))
        .collect::<Vec<_>>()
}

#[test]
fn viriformat_has_the_bytes_that_its_own_crate_writes() {
    let (games, mut theirs) = (games(), Vec::new());
    for records in &games {
        let mut board = their_board(&records[0].position);
        let mut game = Game::new(&board);
        game.set_outcome(match records[0].result.unwrap() {
            0.0 => GameOutcome::BlackWin(WinType::Adjudication),
            1.0 => GameOutcome::WhiteWin(WinType::Adjudication),
            _ => GameOutcome::Draw(DrawType::Adjudication),
        });
        for record in records {
            let ours = record.played.unwrap();
            let key = (ours.from().index(), ours.to().index(), ours.promotion().map(Role::index));
            let mv = board.legal_moves().into_iter().find(|mv| {
                (mv.from().index(), mv.to().index(), mv.promotion_type().map(|piece| piece.index())) == key
            });
            game.add_move(mv.unwrap(), record.score.unwrap() as i16);
            board.make_move_simple(mv.unwrap());
        }
        game.serialise_into(&mut theirs).unwrap();
    }
    assert!(written(OutputFormat::Viriformat, &games.concat()) == theirs);
    let read = records(&theirs);
    assert!(gist(&read) == gist(&games.concat()));
    assert_eq!(read.chunk_by(|a, b| a.game == b.game).count(), games.len());
}

#[test]
fn marlinformat_has_the_bytes_that_the_viriformat_crate_packs() {
    let originals = games().concat();
    let pack = |record: &Record| {
        let (score, half_points) = (record.score.unwrap() as i16, (2.0 * record.result.unwrap()) as u8);
        their_board(&record.position).to_marlinformat(score, half_points, 0).as_bytes()
    };
    let theirs: Vec<u8> = originals.iter().flat_map(pack).collect();
    assert!(written(OutputFormat::Marlinformat, &originals) == theirs);
    let without_moves: Vec<_> = originals.iter().map(|&record| Record { played: None, ..record }).collect();
    assert!(gist(&records(theirs)) == gist(&without_moves));
}

#[test]
fn positions_without_moves_are_joined_into_games_and_stay_quiet() {
    let originals: Vec<_> =
        random_games(2).into_iter().map(|record| Record { played: None, ..record }).collect();
    assert_eq!(written(OutputFormat::Viriformat, &originals).len(), 2 * 36 + 4 * originals.len());

    let is_quiet = |record: &&Record| quiet::ensure_quiet(&record.position, None).is_ok();
    let apart: Vec<_> = originals.iter().filter(is_quiet).step_by(2).copied().collect();
    let training = ReadOptions { for_training: true, ..ReadOptions::default() };
    let read = read_with(written(OutputFormat::Viriformat, &apart), &training).unwrap().0;
    assert_eq!(labels(&read), labels(&apart));
    assert_eq!(read.chunk_by(|a, b| a.game == b.game).count(), 2);
}

#[test]
fn the_binary_formats_are_told_apart_even_by_one_record() {
    let originals = random_games(3);
    let formats = [
        (OutputFormat::Bulletformat, "bulletformat"),
        (OutputFormat::Marlinformat, "marlinformat"),
        (OutputFormat::Viriformat, "viriformat"),
    ];
    for (index, length) in (0..originals.len() - 20).zip([1, 1, 2, 7, 15].into_iter().cycle()) {
        for (format, name) in formats {
            let bytes = written(format, &originals[index..][..length]);
            let (read, summary) = read_with(bytes, &ReadOptions::default()).unwrap();
            assert_eq!((summary.files[0].format.name.as_str(), read.len()), (name, length), "{index}");
        }
    }
}

#[test]
fn a_game_with_an_illegal_move_is_bad_and_an_endless_one_is_refused() {
    let originals = random_games(2);
    let mut bytes = written(OutputFormat::Viriformat, &originals);
    bytes[32..34].copy_from_slice(&(63u16 << 6).to_le_bytes());
    assert_refused(&bytes, &["file, game 1: the move in rnbqkbnr/", "is illegal", "--skip-bad"]);
    let skipping = ReadOptions { tolerance: Tolerance::SkipBad, ..ReadOptions::default() };
    assert!(gist(&read_with(&bytes, &skipping).unwrap().0) == gist(&originals[120..]));

    let endless = Source::new("file", std::io::Read::chain(&bytes[..32], std::io::repeat(1)));
    let error = read_source(endless, &skipping).unwrap_err();
    assert!(format!("{error:#}").contains("game 1: the game is longer than the limit"), "{error:#}");
}
