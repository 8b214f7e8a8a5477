use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use temper_engine::internal::board::{Game, Move, Position, Role};

pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(path)
}

/// The engine's binary. One that was built for another system is started by the emulator that `TEMPER_RUNNER` names.
pub fn temper() -> Command {
    let runner = std::env::var("TEMPER_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().chain([env!("CARGO_BIN_EXE_temper")]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

pub fn position(fen: &str) -> Position {
    Position::from_fen(fen).unwrap()
}

pub fn game(fen: &str, moves: &str) -> Game {
    let mut game = Game::new(position(fen));
    for text in moves.split_whitespace() {
        game.push(game.position().parse_move(text).unwrap());
    }
    game
}

/// The positions of one random game, from a standard or a double Chess960 start.
pub fn random_game(seed: u64) -> Vec<Position> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let start = match random.random() {
        true => Position::startpos(),
        false => Position::chess960(random.random_range(0..960), random.random_range(0..960)),
    };
    let next = |position: &Position| Some(position.play(*position.legal_moves().choose(&mut random)?));
    std::iter::successors(Some(start), next).take(400).collect()
}

/// What `mv` wins, by trying every legal sequence of captures on its square.
pub fn exchange_played_out(position: &Position, mv: Move) -> i32 {
    let value = |role: Role| [100, 300, 300, 500, 900, 0][role.index()];
    let promotion = mv.promotion().map_or(0, |role| value(role) - value(Role::Pawn));
    let after = position.play(mv);
    let recaptures =
        after.legal_moves().into_iter().filter(|&reply| reply.to() == mv.to() && after.is_capture(reply));
    let loss = recaptures.map(|reply| exchange_played_out(&after, reply)).fold(0, i32::max);
    position.victim(mv).map_or(0, value) + promotion - loss
}

/// The real binary, over pipes.
pub struct Uci {
    child: Child,
    lines: Receiver<String>,
}

impl Uci {
    pub fn start() -> Self {
        let mut command = temper();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    pub fn send(&mut self, commands: impl AsRef<[u8]>) -> &mut Self {
        self.child.stdin.as_mut().unwrap().write_all(&[commands.as_ref(), b"\n"].concat()).unwrap();
        self
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// All lines up to the first that contains `text`.
    pub fn until(&mut self, text: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.contains(text)) {
            let line = self.lines.recv_timeout(Duration::from_secs(120));
            lines.push(line.unwrap_or_else(|_| panic!("no {text:?} after {lines:#?}")));
        }
        lines
    }

    pub fn line(&mut self, text: &str) -> String {
        self.until(text).pop().unwrap()
    }

    pub fn best_move(&mut self) -> String {
        self.line("bestmove").split(' ').nth(1).unwrap().to_owned()
    }
}

impl Drop for Uci {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
