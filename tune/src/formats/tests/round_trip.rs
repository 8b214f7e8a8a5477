use proptest::prelude::*;

use super::*;
use crate::formats::output::{OutputFormat, Writer};
use crate::io::Output;

pub fn written(format: OutputFormat, records: &[Record]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut writer = Writer::new(Output::create(&file, &[]).unwrap(), format);
    for &record in records {
        let mut bytes = Vec::new();
        format.encode(&format.admit(record, false).unwrap(), &mut bytes);
        writer.write(&bytes).unwrap();
    }
    writer.commit().unwrap();
    std::fs::read(file).unwrap()
}

/// Positions of a standard or Chess960 game, any number of them from one up, with any labels.
fn labelled(
    result: impl Strategy<Value = Option<f32>>,
    score: impl Strategy<Value = Option<i32>>,
) -> impl Strategy<Value = Vec<Record>> {
    let ranks = prop_oneof![Just((518, 518)), (0..960usize, 0..960usize)];
    let labels = prop::collection::vec((result, score, any::<Option<u64>>()), 1..80);
    (ranks, any::<u64>(), labels).prop_map(|((white, black), seed, labels)| {
        let positions = random_game(Position::chess960(white, black), seed, 150).into_iter().rev();
        let record = |((position, _), (result, score, game))| Record {
            result,
            score,
            game,
            ..Record::new(position, 0)
        };
        positions.step_by(2 + seed as usize % 2).zip(labels).map(record).collect()
    })
}

fn game_result() -> impl Strategy<Value = f32> {
    prop_oneof![Just(0.0), Just(0.5), Just(1.0)]
}

fn any_result() -> impl Strategy<Value = f32> {
    prop_oneof![game_result(), 0.0f32..=1.0]
}

fn any_score() -> impl Strategy<Value = i32> {
    prop_oneof![-1..=2, -9_999..=9_999]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn epd(originals in labelled(prop::option::of(any_result()), prop::option::of(any_score()))) {
        let options = ReadOptions { allow_unlabelled: true, tolerance: Tolerance::Strict, ..ReadOptions::default() };
        let gist = |records: &[Record]| records.iter().map(|r| (r.position, r.result, r.score, r.game)).collect::<Vec<_>>();
        for format in [OutputFormat::Epd, OutputFormat::Fen] {
            prop_assert_eq!(gist(&read_with(written(format, &originals), &options).unwrap().0), gist(&originals));
        }
    }

    #[test]
    fn bullet_text(originals in labelled(any_result().prop_map(Some), any_score().prop_map(Some))) {
        let gist = |records: &[Record]| records.iter().map(|r| (r.position, r.result, r.score)).collect::<Vec<_>>();
        prop_assert_eq!(gist(&records(written(OutputFormat::Bullet, &originals))), gist(&originals));
    }

    #[test]
    fn marlinformat_and_viriformat(originals in labelled(game_result().prop_map(Some), any_score().prop_map(Some))) {
        let gist = |records: &[Record]| records.iter().map(|r| (r.position, r.result, r.score)).collect::<Vec<_>>();
        for format in [OutputFormat::Marlinformat, OutputFormat::Viriformat] {
            prop_assert_eq!(gist(&records(written(format, &originals))), gist(&originals));
        }
    }

    #[test]
    fn bulletformat(originals in labelled(game_result().prop_map(Some), any_score().prop_map(Some))) {
        let bytes = written(OutputFormat::Bulletformat, &originals);
        let read = records(&bytes);
        prop_assert_eq!(read.len(), originals.len());
        for (read, Record { position, result, score, .. }) in read.iter().zip(originals) {
            let mover = position.side_to_move();
            let turned = if Side::Mover.is_white_when(mover) { position } else { position.mirrored() };
            prop_assert_eq!(read.position.to_setup().board, turned.to_setup().board);
            prop_assert_eq!(read.result, result.map(|result| Side::Mover.white_result(result, mover)));
            prop_assert_eq!(read.score, score.map(|score| Side::Mover.white_score(score, mover)));
        }
        prop_assert_eq!(written(OutputFormat::Bulletformat, &read), bytes);
    }
}
