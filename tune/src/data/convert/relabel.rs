//! New scores from any player. They come last, so that no search is spent on a position that is then dropped.

use anyhow::{Context, Result, anyhow};
use temper_engine::internal::board::Position;

use crate::formats::{Record, ScoreUnit, Side};
use crate::games::{Analyser, Player, Rules, Score};
use crate::io::progress::Progress;

pub struct Relabelling {
    pub player: Player,
    pub rules: Rules,
    pub threads: usize,
}

/// The part of a record that outlives relabelling, for its way through the sorts.
pub fn pack(record: &Record, bytes: &mut Vec<u8>) {
    serde_json::to_writer(bytes, &(record.position.fen(), record.result, record.game)).expect("a Vec grows");
}

pub fn unpack(bytes: &[u8]) -> Result<Record> {
    let (fen, result, game): (&str, _, _) =
        serde_json::from_slice(bytes).context("a temporary file is damaged")?;
    Ok(Record { result, game, ..Record::new(Position::from_fen(fen)?, 0) })
}

pub struct Relabeller {
    analyser: Analyser,
    progress: Progress,
}

impl Relabeller {
    pub fn start(Relabelling { player, rules, threads }: &Relabelling) -> Result<Relabeller> {
        Ok(Relabeller {
            analyser: Analyser::start(player, rules, *threads)?,
            progress: Progress::new("positions scored", None),
        })
    }

    /// A mate or a tablebase win leaves no score, and nor does a game that is over.
    pub fn relabel(&mut self, records: &mut [Record]) -> Result<()> {
        records.iter_mut().for_each(|record| record.score = None);
        let open: Vec<_> = records.iter_mut().filter(|it| !it.position.legal_moves().is_empty()).collect();
        let positions: Vec<Position> = open.iter().map(|record| record.position).collect();
        for (record, answer) in open.into_iter().zip(self.analyser.analyse(&positions, &self.progress)?) {
            let (_, played) = answer
                .map_err(|fault| anyhow!("cannot relabel {}: the player {fault}", record.position.fen()))?;
            record.score = white_centipawns(played.score, &record.position);
        }
        Ok(())
    }
}

/// From a player's score for a position where it is to move.
pub fn white_centipawns(score: Option<Score>, position: &Position) -> Option<i32> {
    let Score::Centipawns(score) = score? else { return None };
    Some(Side::Mover.white_score(ScoreUnit::Cp.centipawns(score.into())?, position.side_to_move()))
}
