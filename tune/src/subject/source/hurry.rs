//! A build for games that are played for data. In searches of a few hundred nodes, an engine may spend most of its time on
//! printing the board or reading its input letter by letter. The hooks that spare the eval such work can spare it here too.

use std::sync::Arc;

use anyhow::Result;

use super::numbers::Files;
use super::scratch::with_hooks;
use super::{Builder, Project};
use crate::games::{Executor, Job, Limit, Player, Program, Rules, Seat};
use crate::io::interrupt::{self, Interrupted};

/// The second shows what the first has left behind.
const TRIAL_GAMES: u64 = 2;
const TRIAL_MOVES: u32 = 30;

impl Project {
    /// As [`Self::own_player`], with the least hash, and with its shortcuts if it plays the very same games with them.
    pub fn hurried_player(&self, limit: Limit) -> Result<Player> {
        let (plain, config) = (self.own_player(limit)?.with_least_hash()?, self.config()?);
        let shortcuts: Vec<_> = config.hook.iter().filter(|hook| hook.is_shortcut()).collect();
        if shortcuts.is_empty() {
            return Ok(plain);
        }
        let built = with_hooks(shortcuts, &self.root, Files::new())
            .and_then(|files| Builder::new(self, &config, 1).cached_player_with(&files, || {}));
        interrupt::check()?;
        let Ok(built) = built else { return Ok(plain) };
        let hurried = Player { program: Program::Uci(built.program), ..plain.clone() };
        Ok(if searches_of(&hurried)? == searches_of(&plain)? { hurried } else { plain })
    }
}

/// The move, the score and the nodes of each search in a few games.
fn searches_of(player: &Player) -> Result<Vec<impl PartialEq + use<>>> {
    let mut executor = Executor::local(1);
    let rules = Rules { max_moves: Some(TRIAL_MOVES), ..Rules::default() };
    executor.submit(Job::trial(Seat::new(&Arc::new(player.clone())), TRIAL_GAMES, rules)?);
    let moves = executor.next()?.ok_or(Interrupted)?.games.into_iter().flat_map(|game| game.moves);
    Ok(moves.map(|played| (played.uci, played.score, played.nodes)).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_shortcut_is_taken_only_if_the_games_stay_the_same() {
        let dir = tempfile::tempdir().unwrap();
        for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/example-engine")).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), dir.path().join(file.file_name())).unwrap();
        }
        let search = fs::read_to_string(dir.path().join("search.c")).unwrap();
        let functions = "static void chat(void) { puts(\"info string hello\"); }\n\
                         static void count(void) { nodes += 7; }\n\
                         Move search(";
        let search = search
            .replace("Move search(", functions)
            .replace("int score = 0,", "chat(), count(); int score = 0,");
        fs::write(dir.path().join("search.c"), search).unwrap();
        for (function, is_taken) in [("chat", true), ("count", false)] {
            let config = format!(
                "version = 1\nbuild = 'make'\nengine = 'ember'\n\
                 [[hook]]\nfile = 'search.c'\nafter = '{function}(void) {{'\nadd = ' return;'\n"
            );
            fs::write(dir.path().join("tune.toml"), config).unwrap();
            let (project, limit) = (Project::at(dir.path()).unwrap(), Limit::Depth(1));
            let (plain, hurried) =
                (project.own_player(limit).unwrap(), project.hurried_player(limit).unwrap());
            assert_eq!(hurried.program != plain.program, is_taken, "{function}");
        }
    }
}
