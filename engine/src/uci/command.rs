//! Parsing one line of input.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::go::{Go, looks_like_move};
use super::shortened;
use crate::board::{Game, Position};
use crate::search::{MAX_PLY, Signals};

const COMMANDS: &str = "uci debug isready setoption register ucinewgame position go stop ponderhit quit perft bench eval d genfens";

pub(super) enum Command {
    Nothing,
    Uci,
    IsReady,
    NewGame,
    SetOption { name: String, value: String },
    Position(Box<Game>),
    Go(Box<Go>, Arc<Signals>),
    Stop,
    PonderHit,
    Quit,
    Perft(u32),
    Bench { depth: Option<i32>, statistics: bool },
    Eval,
    Display,
    Genfens { count: u64, seed: u64, book: Option<PathBuf> },
}

impl Command {
    pub(super) fn parse(line: &str) -> Result<Self, String> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let words: Vec<&str> = line.split_whitespace().collect();
        // UCI asks that unknown words before a command be passed over.
        let start =
            words.iter().position(|word| COMMANDS.split(' ').any(|command| command == *word)).unwrap_or(0);
        let words = &words[start..];
        Ok(match *words {
            [] | ["debug" | "register", ..] => Self::Nothing,
            ["uci", ..] => Self::Uci,
            ["isready", ..] => Self::IsReady,
            ["ucinewgame", ..] => Self::NewGame,
            ["setoption", ..] => parse_option(line, words)?,
            ["position", ref rest @ ..] => Self::Position(Box::new(parse_position(rest)?)),
            ["go", "perft", ref rest @ ..] | ["perft", ref rest @ ..] => {
                Self::Perft(depth("perft", rest.first())? as u32)
            }
            ["go", ref rest @ ..] => {
                let go = Go::parse(rest);
                let signals = Arc::new(Signals::new(go.ponder));
                Self::Go(Box::new(go), signals)
            }
            ["stop", ..] => Self::Stop,
            ["ponderhit", ..] => Self::PonderHit,
            ["quit", ..] => Self::Quit,
            ["bench", ref rest @ ..] => Self::Bench {
                depth: rest
                    .iter()
                    .find(|&&word| word != "stats")
                    .map(|word| depth("bench", Some(word)))
                    .transpose()?,
                statistics: rest.contains(&"stats"),
            },
            ["eval", ..] => Self::Eval,
            ["d", ..] => Self::Display,
            ["genfens", count, "seed", seed, "book", book, ..] => Self::Genfens {
                count: number("genfens", Some(&count))?,
                seed: number("seed", Some(&seed))?,
                book: (book != "None").then(|| book.into()),
            },
            ["genfens", ..] => return Err("expected genfens N seed S book None|FILE".into()),
            [unknown, ..] => {
                return Err(format!("unknown command \"{}\"; temper --help lists ours", shortened(unknown)));
            }
        })
    }
}

fn number<T: FromStr>(name: &str, word: Option<&&str>) -> Result<T, String> {
    let word = word.ok_or_else(|| format!("{name} needs a number"))?;
    word.parse().map_err(|_| format!("\"{}\" is not a number that {name} takes", shortened(word)))
}

fn depth(name: &str, word: Option<&&str>) -> Result<i32, String> {
    let depth = number(name, word)?;
    if (0..MAX_PLY as i32).contains(&depth) {
        Ok(depth)
    } else {
        Err(format!("{name} takes a depth below {MAX_PLY}"))
    }
}

fn parse_option(line: &str, words: &[&str]) -> Result<Command, String> {
    let value_at = words.iter().position(|word| word.eq_ignore_ascii_case("value")).unwrap_or(words.len());
    match words[..value_at] {
        [_, keyword, ref name @ ..] if keyword.eq_ignore_ascii_case("name") && !name.is_empty() => {
            // Cut from the line itself, since a path may hold several spaces in a row.
            let value = words
                .get(value_at + 1)
                .map_or("", |first| &line[first.as_ptr().addr() - line.as_ptr().addr()..]);
            Ok(Command::SetOption { name: name.join(" "), value: value.to_owned() })
        }
        _ => Err("expected setoption name NAME value VALUE".into()),
    }
}

fn parse_position(words: &[&str]) -> Result<Game, String> {
    let (start, moves) =
        words.split_at(words.iter().position(|&word| word == "moves").unwrap_or(words.len()));
    let first_known = start.iter().position(|&word| word == "startpos" || word == "fen").unwrap_or(0);
    let mut game = match &start[first_known..] {
        // A move here lacks the word `moves`, and passing over it would set up the wrong position.
        ["startpos", rest @ ..] if !rest.iter().any(|word| looks_like_move(word)) => {
            Game::new(Position::startpos())
        }
        ["fen", fields @ ..] => {
            Game::from_fen(&fields.join(" ")).map_err(|cause| format!("bad FEN: {cause}"))?
        }
        _ => return Err("expected position startpos or position fen FEN, then moves MOVE...".into()),
    };
    for &text in moves.iter().skip(1) {
        let position = game.position();
        match position.parse_move(text) {
            Some(mv) => game.push(mv),
            None if text == "0000" && !position.in_check() => game.pass(),
            None => return Err(format!("\"{}\" is not a legal move in {}", shortened(text), position.fen())),
        }
    }
    Ok(game)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WORDS: &[&str] = &[
        "position",
        "startpos",
        "fen",
        "moves",
        "e2e4",
        "e7e5",
        "eé4",
        "e7e8q",
        "0000",
        "4k3/8/8/8/8/8/8/R3K3",
        "w",
        "b",
        "-",
        "KQkq",
        "d6",
        "go",
        "wtime",
        "btime",
        "winc",
        "movestogo",
        "depth",
        "nodes",
        "movetime",
        "mate",
        "searchmoves",
        "perft",
        "setoption",
        "name",
        "value",
        "Hash",
        "bench",
        "genfens",
        "seed",
        "book",
        "0",
        "-1",
        "99999999999999999999",
        "\u{feff}",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_line_is_parsed_or_refused_in_one_line(
            words in prop::collection::vec(prop_oneof![9 => prop::sample::select(WORDS).prop_map(String::from), 1 => ".{0,6}"], 0..9)
        ) {
            match Command::parse(&words.join(" ")) {
                Ok(Command::Go(go, _)) => prop_assert!(go.limits(&Position::startpos()).search_moves.len() < words.len()),
                Ok(_) => {}
                Err(refusal) => prop_assert!(!refusal.is_empty() && !refusal.contains('\n')),
            }
        }
    }
}
