//! Players and games in the form in which they travel. Files are named by their hashes.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::games::book::Opening;
use crate::games::player::{Player, Program};
use crate::games::referee::{Rules, Value};
use crate::run::InputHash;

#[derive(Serialize, Deserialize)]
pub struct PackedGame {
    /// For each seat, the file of its `PackedPlayer` and its values.
    pub seats: Vec<(String, Vec<(String, Value)>)>,
    pub opening: Opening,
    pub white_seat: usize,
    pub rules: Rules,
    /// For a timed game: the nodes per second of the machine whose clocks these are.
    pub reference_speed: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct PackedPlayer {
    player: Player,
    program: Option<String>,
    /// For each option whose value is a file, such as a network.
    option_files: Vec<Option<String>>,
}

impl PackedPlayer {
    /// `send` sends a file and returns its hash.
    pub fn new(player: &Player, send: impl Fn(&Path) -> Result<String>) -> Result<Self> {
        let (mut program, mut option_files) = (None, Vec::new());
        if let Program::Uci(uci) = &player.program {
            program = Some(send(uci.executable())?);
            for (_, value) in &player.options {
                let path = uci.dir.join(value);
                option_files.push(path.is_file().then(|| send(&path)).transpose()?);
            }
        }
        Ok(Self { player: player.clone(), program, option_files })
    }

    /// The player on a worker that keeps its files in `store`.
    pub fn unpack(self, store: &Path) -> Player {
        let Self { mut player, program, option_files } = self;
        if let Program::Uci(uci) = &mut player.program {
            // A program that the run could not copy needs its own place, which a shared disk may give it.
            let is_here = || InputHash::of(&uci.path).is_ok_and(|found| found.sha256 == program);
            if uci.copy.is_some() || !is_here() {
                uci.copy = program.map(|hash| store.join(hash));
            }
        }
        for ((_, value), hash) in player.options.iter_mut().zip(option_files) {
            if let Some(hash) = hash {
                *value = store.join(hash).display().to_string();
            }
        }
        player
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::{Limit, UciProgram};

    #[test]
    fn a_program_and_the_files_in_its_options_are_found_in_the_store() {
        let dir = tempfile::tempdir().unwrap();
        for name in ["engine", "net"] {
            std::fs::write(dir.path().join(name), name).unwrap();
        }
        let option = |name: &str, value: &str| (name.to_owned(), value.to_owned());
        let player = Player {
            program: Program::Uci(UciProgram::new(&dir.path().join("engine"), vec![], dir.path()).unwrap()),
            options: vec![option("Hash", "8"), option("EvalFile", "net")],
            ..Player::temper("a", temper_params::ParamSet::builtin(), Limit::Nodes(1))
        };
        let packed = PackedPlayer::new(&player, |path| Ok(std::fs::read_to_string(path)? + "-hash")).unwrap();
        let store = Path::new("store");
        let unpacked = packed.unpack(store);
        let net = store.join("net-hash");
        assert_eq!(unpacked.options, [option("Hash", "8"), option("EvalFile", net.to_str().unwrap())]);
        assert!(
            matches!(unpacked.program, Program::Uci(uci) if uci.executable() == store.join("engine-hash"))
        );
    }
}
