use std::io::Cursor;

use sfbinpack::chess::coords::Square;
use sfbinpack::chess::r#move::MoveType;
use sfbinpack::chess::piece::Piece;
use sfbinpack::chess::piecetype::PieceType;
use sfbinpack::{CompressedTrainingDataEntryWriter, TrainingDataEntry};

use super::round_trip::written;
use super::*;
use crate::formats::output::OutputFormat;

/// Standard games, each with one result.
pub fn random_games(count: u64) -> Vec<Record> {
    let game = |seed| {
        random_records(Position::startpos(), seed)
            .into_iter()
            .map(move |record| Record { result: Some((seed % 3) as f32 / 2.0), ..record })
    };
    (0..count).flat_map(game).collect()
}

/// As the sfbinpack crate writes it.
pub fn binpack(records: &[Record]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = CompressedTrainingDataEntryWriter::new(&mut bytes).unwrap();
    for &Record { position, result, score, played, .. } in records {
        let (mover, mv) = (position.side_to_move(), played.unwrap());
        let pos = sfbinpack::chess::position::Position::from_fen(&position.fen()).unwrap();
        let (kind, piece) = match mv.promotion() {
            Some(role) => (
                MoveType::Promotion,
                Piece::new(PieceType::from_ordinal(role.index() as u8), pos.side_to_move()),
            ),
            None if mv.is_castling() => (MoveType::Castle, Piece::none()),
            None if mv.is_en_passant() => (MoveType::EnPassant, Piece::none()),
            None => (MoveType::Normal, Piece::none()),
        };
        let [from, to] = [mv.from(), mv.to()].map(|square| Square::new(square.index() as u32));
        let entry = TrainingDataEntry {
            pos,
            mv: sfbinpack::chess::r#move::Move::new(from, to, kind, piece),
            score: Side::Mover.white_score(score.unwrap(), mover) as i16,
            ply: pos.ply(),
            result: (2.0 * Side::Mover.white_result(result.unwrap(), mover)) as i16 - 1,
        };
        writer.write_entry(&entry).unwrap();
    }
    drop(writer);
    bytes.into_inner()
}

#[test]
fn binpack_agrees_with_an_independent_writer() {
    const GAMES: u64 = 300;
    let originals = random_games(GAMES);
    let has = |test: fn(Move) -> bool| originals.iter().any(|record| test(record.played.unwrap()));
    assert!(has(Move::is_castling) && has(Move::is_en_passant) && has(|mv| mv.promotion().is_some()));
    let in_centipawns = ReadOptions { score_unit: Some(ScoreUnit::Cp), ..ReadOptions::default() };
    let read = read_with(binpack(&originals), &in_centipawns).unwrap().0;
    let gist = |record: &Record| (record.position, record.result, record.score, record.played);
    assert!(read.iter().map(gist).eq(originals.iter().map(gist)));
    assert_eq!(read.chunk_by(|a, b| a.game == b.game).count() as u64, GAMES);
}

#[test]
fn bulletformat_agrees_with_bullets_own_crate() {
    let originals = random_games(5);
    let text = String::from_utf8(written(OutputFormat::Bullet, &originals)).unwrap();
    let boards: Vec<bulletformat::ChessBoard> = text.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        bulletformat::BulletFormat::as_bytes_slice(&boards),
        written(OutputFormat::Bulletformat, &originals)
    );
}

#[test]
fn a_file_that_ends_mid_record_is_refused() {
    let originals = random_games(2);
    assert_refused(
        &written(OutputFormat::Bulletformat, &originals)[..100],
        &["file, record 4: the file ends mid-record"],
    );
    assert_refused(
        &written(OutputFormat::Marlinformat, &originals)[..100],
        &["file, record 4: the file ends mid-record"],
    );
    let games = written(OutputFormat::Viriformat, &originals);
    for missing in [1, 4, 6] {
        assert_refused(&games[..games.len() - missing], &["file, game 2: the file ends mid-record"]);
    }
    let bytes = binpack(&originals);
    for length in [6, 20, bytes.len() - 1] {
        assert_refused(&bytes[..length], &["file, block 1: the file ends mid-record"]);
    }
    assert_refused(b"BINP\xff\xff\xff\xff", &["larger than the limit"]);
}
