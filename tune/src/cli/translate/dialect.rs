//! Which of the two tools a command line was written for. They give some of the same words other meanings.

use std::fmt;
use std::str::FromStr;

use super::arguments::Argument;

const ONLY_FASTCHESS: &str = "-log -use-affinity -config -report -output -quick -autosaveinterval -scoreinterval \
    -crc32 -force-concurrency -tbadjudicate -testEnv -show-latency -check-mate-pvs -startup-ms -ucinewgame-ms -ping-ms \
    -randomseed";
const ONLY_CUTECHESS: &str = "-debug -bookmode -outcomeinterval -resultformat";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Fastchess,
    Cutechess,
}

impl Dialect {
    /// `None` if both tools would take the line.
    pub fn of(arguments: &[Argument]) -> Option<Self> {
        let marks: Vec<_> = arguments.iter().filter_map(mark).collect();
        let has_key = |wanted| arguments.iter().flat_map(Argument::pairs).any(|(key, _)| key == wanted);
        let has_many_games =
            |it: &Argument| it.name == "-games" && it.number().is_ok_and(|games: u64| games > 2);
        [Self::Fastchess, Self::Cutechess]
            .into_iter()
            .find(|dialect| marks.contains(dialect))
            // cutechess-cli needs a protocol, and fastchess documents no more than two games a round.
            .or((!has_key("proto")).then_some(Self::Fastchess))
            .or(arguments.iter().any(has_many_games).then_some(Self::Cutechess))
    }
}

/// The only tool that takes this argument.
fn mark(argument: &Argument) -> Option<Dialect> {
    let name = argument.name.as_str();
    let has_key = |keys: &[&str]| argument.pairs().any(|(key, _)| keys.contains(&key));
    let has_word = |words: &[&str]| argument.words.iter().any(|word| words.contains(&word.as_str()));
    let (fastchess, cutechess) = match name {
        "-engine" | "-each" => (
            has_key(&["args", "plies"]),
            has_key(&["conf", "arg", "ponder", "stderr", "debug"]) || has_word(&["restart=auto"]),
        ),
        "-pgnout" | "-epdout" => {
            let is_bare_file = argument.words.first().is_some_and(|word| !word.contains('='));
            (!is_bare_file, is_bare_file)
        }
        "-tournament" => (has_word(&["roundrobin"]), has_word(&["round-robin"])),
        "-openings" => (false, has_word(&["policy=default", "policy=encounter"])),
        "-sprt" => (has_key(&["model"]), false),
        _ => [ONLY_FASTCHESS, ONLY_CUTECHESS].map(|list| list.split(' ').any(|it| it == name)).into(),
    };
    fastchess.then_some(Dialect::Fastchess).or(cutechess.then_some(Dialect::Cutechess))
}

impl FromStr for Dialect {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text {
            "fastchess" => Ok(Self::Fastchess),
            "cutechess" | "cutechess-cli" => Ok(Self::Cutechess),
            _ => anyhow::bail!("--as takes fastchess or cutechess"),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Fastchess => "fastchess",
            Self::Cutechess => "cutechess-cli",
        })
    }
}
