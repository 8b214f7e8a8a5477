//! What each command does.

use std::fmt::Write;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::command::Command;
use super::go::Go;
use super::session::Session;
use super::{bench, genfens, notify, options, say};
use crate::board::{Move, Piece, Position, Square, perft};
use crate::eval::explain;
use crate::nnue::{Accumulators, is_for_network};
use crate::search::{Limits, Progress, Signals};

/// How often a finished search that must wait looks for `stop` or `ponderhit`.
pub(super) const WAIT_STEP: Duration = Duration::from_millis(1);

impl Session {
    /// Returns the number of commands refused.
    pub(super) fn serve(mut self, commands: Receiver<Result<Command, String>>) -> usize {
        let refusals = commands
            .into_iter()
            .filter_map(|command| command.and_then(|command| self.execute(command)).err());
        refusals.inspect(|refusal| notify(format_args!("error: {refusal}"))).count()
    }

    fn execute(&mut self, command: Command) -> Result<(), String> {
        match command {
            Command::Uci => {
                say(format_args!(
                    "id name Temper {}\nid author the Temper developers",
                    env!("CARGO_PKG_VERSION")
                ));
                options::list(self);
                say("uciok");
            }
            Command::IsReady => say("readyok"),
            Command::NewGame => self.engine.clear(),
            Command::SetOption { name, value } => options::set(self, &name, &value)?,
            Command::Position(game) => self.game = *game,
            Command::Go(go, signals) => self.go(&go, signals),
            Command::Perft(depth) => self.perft(depth),
            Command::Bench { depth, statistics } => bench::run(&self.engine, depth, statistics),
            Command::Eval => self.show_eval(),
            Command::Display => say(diagram(self.game.position())),
            Command::Genfens { count, seed, book } => {
                genfens::run(&mut self.engine, count, seed, book.as_deref())?
            }
            Command::Nothing | Command::Stop | Command::PonderHit | Command::Quit => {}
        }
        Ok(())
    }

    fn show_eval(&self) {
        let position = self.game.position();
        say(explain(position, self.engine.weights()));
        if let Some(network) = self.engine.network().filter(|_| is_for_network(position)) {
            let eval = Accumulators::new(network.clone()).evaluate(position, 0);
            let eval = eval * position.side_to_move().sign();
            say(format_args!("In play instead: {eval} cp (White's side), from {network}"));
        }
    }

    /// A position that needs Chess960's rules has no other way to write castling.
    fn writes_chess960(&self) -> bool {
        self.chess960 || self.game.position().is_chess960()
    }

    fn go(&mut self, go: &Go, signals: Arc<Signals>) {
        let (position, chess960) = (self.game.position(), self.writes_chess960());
        go.notices(position).for_each(notify);
        let mut limits = go.limits(position);
        if let Some(mv) = self.book_move(go, &limits) {
            notify("book move");
            // A short search of that move gives the score and line that every `bestmove` comes with.
            limits = Limits { depth: Some(1), search_moves: vec![mv], ..Limits::default() };
        }
        let mut report = |progress: &Progress| say(info_line(progress, chess960));
        let outcome = self.engine.search_with(&self.game, &limits, &signals, Some(&mut report));
        if outcome.best_move.is_none() {
            say(format_args!("info depth 0 score {}", outcome.score));
        }
        while (go.infinite || signals.is_pondering()) && !signals.is_stopped() {
            thread::sleep(WAIT_STEP);
        }
        // The reader must know that this search is over before the GUI does.
        drop(signals);
        let best = outcome.best_move.map_or("0000".to_owned(), |mv| mv.text(chess960));
        match outcome.pv.get(1).filter(|_| self.suggests_ponder_move) {
            Some(reply) => say(format_args!("bestmove {best} ponder {}", reply.text(chess960))),
            None => say(format_args!("bestmove {best}")),
        }
    }

    fn book_move(&mut self, go: &Go, limits: &Limits) -> Option<Move> {
        let is_analysis = go.is_endless() || limits.mate.is_some() || !limits.search_moves.is_empty();
        let book = self.book.as_mut().filter(|_| !is_analysis)?;
        book.choose(&self.game, &mut Xoshiro256PlusPlus::seed_from_u64(RandomState::new().hash_one(())))
    }

    fn perft(&self, depth: u32) {
        let position = self.game.position();
        let count = |mv: Move| {
            let nodes = perft(&position.play(mv), depth - 1);
            say(format_args!("{}: {nodes}", mv.text(self.writes_chess960())));
            nodes
        };
        let total: u64 = if depth == 0 { 1 } else { position.legal_moves().into_iter().map(count).sum() };
        say(format_args!("\nNodes searched: {total}"));
    }
}

fn info_line(progress: &Progress, chess960: bool) -> String {
    let Progress { rank, depth, selective_depth, score, bound, nodes, permille_full, tablebase_hits, .. } =
        progress;
    let (milliseconds, speed) = (progress.elapsed.as_millis(), bench::per_second(*nodes, progress.elapsed));
    let mut line = format!(
        "info depth {depth} seldepth {selective_depth} multipv {rank} score {score}{bound} nodes {nodes} nps {speed} \
         hashfull {permille_full} tbhits {tablebase_hits} time {milliseconds} pv"
    );
    for mv in progress.line {
        write!(line, " {}", mv.text(chess960)).expect("a String grows");
    }
    line
}

fn diagram(position: &Position) -> String {
    let letter = |file, rank| position.piece_at(Square::at(file, rank)).map_or('.', Piece::letter);
    let row = |rank| {
        format!("{}{}\n", rank + 1, (0..8).flat_map(|file| [' ', letter(file, rank)]).collect::<String>())
    };
    format!("{}  a b c d e f g h\nFen: {}", (0..8).rev().map(row).collect::<String>(), position.fen())
}
