//! Writing a game as PGN, with the score comments of cutechess and fastchess, or as its last position.

use std::fmt::Write;

use anyhow::{Context, Result};
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Position};

use super::player::Player;
use super::referee::{GameEnd, GameRecord, GameResult, Limit, LimitParts, PlayedMove, Score, seconds};

const LINE_WIDTH: usize = 79;

/// `players` are the job's seats. Both games of a pair share a `round`.
pub fn format(record: &GameRecord, players: [&Player; 2], round: u64) -> Result<String> {
    let (white, black) = (players[record.white_seat], players[1 - record.white_seat]);
    let mut text = String::new();
    for (name, value) in tags(record, white, black, round) {
        writeln!(text, "[{name} \"{}\"]", value.replace('\\', "\\\\").replace('"', "\\\""))?;
    }
    let mut width = LINE_WIDTH;
    for token in movetext(record)? {
        let fits = width + 1 + token.len() <= LINE_WIDTH;
        text.push(if fits { ' ' } else { '\n' });
        width = token.len() + if fits { width + 1 } else { 0 };
        text += &token;
    }
    Ok(text + "\n\n")
}

/// One line of EPD.
pub fn last_position(record: &GameRecord) -> Result<String> {
    let last = record.replay()?.pop().map(|(before, mv, _)| before.play(mv));
    let position = last.unwrap_or(*record.opening.game()?.position());
    let fen = position.fen();
    let fields = fen.rsplitn(3, ' ').last().unwrap_or_default();
    Ok(format!("{fields} hmvc {}; fmvn {};\n", position.halfmove_clock(), position.fullmove_number()))
}

fn tags(record: &GameRecord, white: &Player, black: &Player, round: u64) -> Vec<(&'static str, String)> {
    let mut tags = vec![
        ("Event", "tune match".into()),
        ("Site", "?".into()),
        ("Date", jiff::Timestamp::now().strftime("%Y.%m.%d").to_string()),
        ("Round", round.to_string()),
        ("White", white.name.clone()),
        ("Black", black.name.clone()),
        ("Result", record.result.to_string()),
    ];
    tags.extend(white.elo.map(|elo| ("WhiteElo", format!("{elo:.0}"))));
    tags.extend(black.elo.map(|elo| ("BlackElo", format!("{elo:.0}"))));
    if record.opening.chess960 {
        tags.push(("Variant", "Chess960".into()));
    }
    if let Some(fen) = &record.opening.fen {
        tags.extend([("SetUp", "1".into()), ("FEN", fen.clone())]);
    }
    match [white, black].map(|player| time_control(player.limit)) {
        [white, black] if white == black => tags.push(("TimeControl", white)),
        [white, black] => tags.extend([("WhiteTimeControl", white), ("BlackTimeControl", black)]),
    }
    tags.extend([
        ("PlyCount", record.plies().to_string()),
        ("Termination", termination(record.ending).into()),
    ]);
    tags
}

fn time_control(limit: Limit) -> String {
    let LimitParts { clock, move_time, .. } = limit.parts();
    let clock = clock.map(|control| control.to_string().replace(',', ":"));
    clock.or(move_time.map(|millis| format!("{}/move", seconds(millis)))).unwrap_or("-".into())
}

fn termination(ending: GameEnd) -> &'static str {
    match ending {
        GameEnd::AdjudicatedWin | GameEnd::AdjudicatedDraw | GameEnd::Tablebase | GameEnd::MoveCap => {
            "adjudication"
        }
        GameEnd::TimeLoss => "time forfeit",
        GameEnd::Hang | GameEnd::Flood => "stalled connection",
        GameEnd::Crash => "abandoned",
        GameEnd::IllegalMove => "illegal move",
        _ => "normal",
    }
}

/// Whether a `Termination` tag, ours or another runner's, stands for a forfeit.
pub fn is_forfeit(termination: &str) -> bool {
    const FORFEITS: [&str; 5] =
        ["time forfeit", "stalled connection", "abandoned", "illegal move", "rules infraction"];
    FORFEITS.iter().any(|forfeit| forfeit.eq_ignore_ascii_case(termination))
}

/// The pieces between which a line may break.
fn movetext(record: &GameRecord) -> Result<Vec<String>> {
    let start = record.opening.start()?;
    let mut position =
        start.to_shakmaty().with_context(|| format!("cannot write a game from {}", start.fen()))?;
    let book = record.opening.moves.split_ascii_whitespace().map(|uci| (uci, "book".to_owned()));
    let played = record.moves.iter().map(|played| (played.uci.as_str(), comment(played)));
    let mut tokens = Vec::new();
    for (uci, comment) in book.chain(played) {
        let number = match position.turn() {
            Color::White => format!("{}. ", position.fullmoves()),
            Color::Black if tokens.is_empty() => format!("{}... ", position.fullmoves()),
            Color::Black => String::new(),
        };
        let mv = uci
            .parse::<UciMove>()?
            .to_move(&position)
            .with_context(|| format!("cannot write {uci} as SAN"))?;
        tokens.push(format!(
            "{number}{} {{{comment}}}",
            SanPlus::from_move_and_play_unchecked(&mut position, mv)
        ));
    }
    let ending = ending_comment(record);
    let last =
        tokens.pop().map_or(format!("{{{ending}}}"), |last| last.replace('}', &format!(", {ending}}}")));
    tokens.extend([last, record.result.to_string()]);
    Ok(tokens)
}

/// The mover's score in pawns, or the plies to mate; then depth and time.
fn comment(played: &PlayedMove) -> String {
    let score = match played.score {
        Some(Score::Centipawns(0)) => "0.00".into(),
        Some(Score::Centipawns(centipawns)) => format!("{:+.2}", f64::from(centipawns) / 100.0),
        Some(Score::Mate(moves @ 1..)) => format!("+M{}", 2 * i64::from(moves) - 1),
        Some(Score::Mate(moves)) => format!("-M{}", -2 * i64::from(moves)),
        None => String::new(),
    };
    format!("{score}/{} {:.3}s", played.depth, played.micros as f64 / 1e6)
}

fn ending_comment(record: &GameRecord) -> String {
    let (winner, loser) =
        if record.result == GameResult::WhiteWins { ("White", "Black") } else { ("Black", "White") };
    let is_draw = record.result == GameResult::Draw;
    match record.ending {
        GameEnd::Checkmate => format!("{winner} mates"),
        GameEnd::AdjudicatedWin => format!("{winner} wins by adjudication"),
        GameEnd::AdjudicatedDraw => "Draw by adjudication".into(),
        GameEnd::Tablebase if is_draw => "Draw by adjudication: SyzygyTB".into(),
        GameEnd::Tablebase => format!("{winner} wins by adjudication: SyzygyTB"),
        GameEnd::MoveCap => "Draw by adjudication: maximal game length".into(),
        GameEnd::TimeLoss if is_draw => {
            let late = if record.ends_on_whites_turn() { "White" } else { "Black" };
            format!("Draw by timeout: {late} is out of time, and cannot be mated")
        }
        GameEnd::TimeLoss => format!("{loser} loses on time"),
        GameEnd::Hang | GameEnd::Flood => format!("{loser}'s connection stalls"),
        GameEnd::Crash => format!("{loser} disconnects"),
        GameEnd::IllegalMove => format!("{loser} makes an illegal move"),
        by_rule => format!("Draw by {by_rule}"),
    }
}

#[cfg(test)]
mod tests {
    use temper_params::ParamSet;

    use super::*;
    use crate::games::Opening;

    #[test]
    fn a_game_has_escaped_names_and_scores_from_the_mover() {
        let played = |uci: &str, score| PlayedMove {
            uci: uci.into(),
            score,
            depth: 3,
            nodes: 9,
            micros: 2100,
            is_random: false,
        };
        let record = GameRecord {
            opening: Opening { fen: None, moves: "f2f3".into(), chess960: false },
            white_seat: 1,
            moves: vec![
                played("e7e5", Some(Score::Centipawns(-31))),
                played("g2g4", Some(Score::Mate(-1))),
                played("d8h4", Some(Score::Mate(1))),
            ],
            result: GameResult::BlackWins,
            ending: GameEnd::Checkmate,
            fault: None,
        };
        let players = ["a\"]\\", "b"].map(|name| Player::temper(name, ParamSet::builtin(), Limit::Depth(3)));
        let text = format(&record, players.each_ref(), 7).unwrap();
        assert!(text.contains("[Round \"7\"]\n[White \"b\"]\n[Black \"a\\\"]\\\\\"]\n"), "{text}");
        let moves =
            "1. f3 {book} e5 {-0.31/3 0.002s} 2. g4 {-M2/3 0.002s}\nQh4# {+M1/3 0.002s, Black mates} 0-1";
        assert!(text.ends_with(&format!("]\n\n{moves}\n\n")), "{text}");
    }
}
