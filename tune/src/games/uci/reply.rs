//! What an engine prints in answer to `go`.

use crate::formats::is_coordinate_move;
use crate::games::referee::{PlayedMove, Score};

/// No move is this long; the rest would only clutter a message.
const MAX_MOVE_CHARS: usize = 16;

#[derive(Default)]
pub struct Reply {
    pub played: PlayedMove,
    /// The reply that the engine expects.
    pub ponder: Option<String>,
    /// The last main line.
    pub pv: String,
    has_exact_score: bool,
}

#[derive(Default)]
struct Info {
    depth: Option<u32>,
    nodes: u64,
    score: Option<Score>,
    is_bound: bool,
    is_side_line: bool,
    pv: String,
}

impl Reply {
    /// True once the line is `bestmove`. Lines that make no sense are ignored, as UCI asks.
    pub fn read_line(&mut self, line: &str) -> bool {
        let mut words = line.split_ascii_whitespace();
        match words.next() {
            Some("bestmove") => {
                let text = words.next().unwrap_or_default().chars().take(MAX_MOVE_CHARS);
                self.played.uci = text.map(|c| c.to_ascii_lowercase()).collect();
                self.ponder = words.skip_while(|word| *word != "ponder").nth(1).map(str::to_ascii_lowercase);
                return true;
            }
            Some("info") => self.take(Info::parse(words)),
            _ => {}
        }
        false
    }

    fn take(&mut self, info: Info) {
        self.played.nodes = self.played.nodes.max(info.nodes);
        if info.score.is_some() && !info.is_side_line && !(info.is_bound && self.has_exact_score) {
            self.played.score = info.score;
            self.played.depth = info.depth.unwrap_or(self.played.depth);
            self.has_exact_score = !info.is_bound;
        }
        if !info.pv.is_empty() && !info.is_side_line {
            self.pv = info.pv;
        }
    }
}

impl Info {
    fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let (mut info, mut words) = (Self::default(), words.peekable());
        while let Some(word) = words.next() {
            match word {
                "depth" => info.depth = number(words.next()),
                "nodes" => info.nodes = number(words.next()).unwrap_or(0),
                "cp" => info.score = number(words.next()).map(Score::Centipawns),
                "mate" => info.score = number(words.next()).map(Score::Mate),
                "lowerbound" | "upperbound" => info.is_bound = true,
                "multipv" => info.is_side_line = number(words.next()).is_some_and(|rank: u32| rank > 1),
                "pv" => {
                    let moves = std::iter::from_fn(|| words.next_if(|word| is_coordinate_move(word)));
                    info.pv = moves.collect::<Vec<_>>().join(" ").to_ascii_lowercase();
                }
                "string" => break,
                _ => {}
            }
        }
        info
    }
}

fn number<T: std::str::FromStr>(word: Option<&str>) -> Option<T> {
    word?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_is_the_last_exact_one_of_the_main_line() {
        let mut reply = Reply::default();
        for line in [
            "info depth 6 score cp 900 lowerbound nodes 10",
            "info depth 7 multipv 1 score mate -3 nodes 4000 pv e2e4",
            "info depth 7 multipv 2 score cp -50 nodes 4500 pv d2d4",
            "info depth 8 score cp 31 upperbound nodes 5000",
            "info string depth 99 score cp 7 nodes 999999",
            "info depth score cp nodes",
            "the bestmove is near",
        ] {
            assert!(!reply.read_line(line));
        }
        assert!(reply.read_line("bestmove\te7e8Q ponder a1a2"));
        let expected = PlayedMove {
            is_random: false,
            uci: "e7e8q".into(),
            score: Some(Score::Mate(-3)),
            depth: 7,
            nodes: 5000,
            micros: 0,
        };
        assert_eq!(reply.pv, "e2e4");
        assert_eq!((reply.played, reply.ponder.as_deref()), (expected, Some("a1a2")));
    }
}
