//! One game, from the opening to the result.

use std::time::Duration;

use anyhow::Result;
use shakmaty::Position as _;
use temper_engine::internal::board::{Color, Ending, Game, Move, Position};

use super::adjudicator::Adjudicator;
use super::clock::Clock;
use super::explorer::Explorer;
use super::running_engine::{RunningEngine, Turn};
use super::{Fault, GameEnd, GameRecord, GameResult, Limit, PlayedMove, Rules, Syzygy};
use crate::games::book::Opening;
use crate::games::cancel::Cancel;

/// `seats` holds each engine with its limit. A single one plays both colours. `None` if cancelled.
pub fn play(
    opening: &Opening,
    seats: &mut [(&mut dyn RunningEngine, Limit)],
    white_seat: usize,
    rules: &Rules,
    cancel: &Cancel,
) -> Result<Option<GameRecord>> {
    let seat_by_color = [white_seat, (white_seat + 1) % seats.len()];
    let mut clocks = seat_by_color.map(|seat| Clock::new(seats[seat].1, rules));
    let mut game = opening.game()?;
    let mut moves: Vec<PlayedMove> = Vec::new();
    let mut adjudicator = Adjudicator::new(rules, opening.moves.split_ascii_whitespace().count());
    let (mut adjudged, mut explorer) = (None, Explorer::new(rules.exploration, game.position()));
    let tablebase = rules.syzygy.as_ref().map(Syzygy::open).transpose()?;

    let (result, ending, fault) = loop {
        let known = tablebase.as_ref().map_or(Ok(None), |tablebase| tablebase.result(game.position()))?;
        let known = known.map(|result| (result, GameEnd::Tablebase));
        if let Some((result, ending)) = ended_by_rule(&game).or(known).or(adjudged) {
            break (result, ending, None);
        }
        let white = game.position().side_to_move() == Color::White;
        let (us, them) = (usize::from(!white), usize::from(white));
        let turn =
            Turn { game: &game, opening, played: &moves, clock: &clocks[us], opponent_clock: &clocks[them] };
        let reply = explorer
            .random_move(&game, moves.last())
            .map_or_else(|| seats[seat_by_color[us]].0.think(&turn), Ok);
        if cancel.is_set() {
            return Ok(None);
        }
        match reply.and_then(|played| Ok((admit(&played, &game, &mut clocks[us])?, played))) {
            Ok((mv, mut played)) => {
                played.uci = game.position().move_text(mv, opening.chess960);
                game.push(mv);
                let score = played.score.filter(|_| seats[seat_by_color[us]].0.has_sound_scores());
                adjudged = adjudicator.judge(rules, game.position(), score);
                moves.push(played);
                let now = Turn {
                    game: &game,
                    opening,
                    played: &moves,
                    clock: &clocks[us],
                    opponent_clock: &clocks[them],
                };
                start_pondering(seats[seat_by_color[us]].0, &now);
            }
            Err(Fault { ending: GameEnd::TimeLoss, detail }) if opponent_cannot_mate(game.position()) => {
                break (GameResult::Draw, GameEnd::TimeLoss, Some(detail));
            }
            Err(Fault { ending, detail }) => break (GameResult::loss_for(white), ending, Some(detail)),
        }
    };
    seats.iter_mut().for_each(|(engine, _)| engine.end_game());
    Ok(Some(GameRecord { opening: opening.clone(), white_seat, moves, result, ending, fault }))
}

/// `now` is the game just after the engine's move, with the clocks from its side.
fn start_pondering(engine: &mut dyn RunningEngine, now: &Turn) {
    let position = now.game.position();
    let Some(reply) = engine.expected_reply().and_then(|text| position.parse_move(text)) else { return };
    let (mut game, mut played) = (now.game.clone(), now.played.to_vec());
    played.push(PlayedMove { uci: position.move_text(reply, now.opening.chess960), ..PlayedMove::default() });
    game.push(reply);
    if game.ending().is_none() {
        engine.ponder(&Turn { game: &game, played: &played, ..*now });
    }
}

fn ended_by_rule(game: &Game) -> Option<(GameResult, GameEnd)> {
    let white_to_move = game.position().side_to_move() == Color::White;
    Some(match game.ending()? {
        Ending::Checkmate => (GameResult::loss_for(white_to_move), GameEnd::Checkmate),
        Ending::Stalemate => (GameResult::Draw, GameEnd::Stalemate),
        Ending::Repetition => (GameResult::Draw, GameEnd::Repetition),
        Ending::FiftyMoves => (GameResult::Draw, GameEnd::FiftyMoves),
        Ending::InsufficientMaterial => (GameResult::Draw, GameEnd::InsufficientMaterial),
    })
}

/// With its material, by no series of legal moves.
fn opponent_cannot_mate(position: &Position) -> bool {
    position.to_shakmaty().is_some_and(|board| board.has_insufficient_material(!board.turn()))
}

/// A move stands if it came in time and is legal.
pub fn admit(played: &PlayedMove, game: &Game, clock: &mut Clock) -> Result<Move, Fault> {
    clock.charge(Duration::from_micros(played.micros)).map_err(|overrun| {
        Fault::new(GameEnd::TimeLoss, format!("overran its time by {} ms", overrun.as_millis()))
    })?;
    game.position().parse_move(&played.uci).ok_or_else(|| {
        Fault::new(
            GameEnd::IllegalMove,
            format!("played the illegal move {:?} in {}", played.uci, game.position().fen()),
        )
    })
}
