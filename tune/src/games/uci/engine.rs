//! The runner's side of UCI.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use temper_engine::internal::board::{Color, Position};

use super::process::Process;
use super::reply::Reply;
use super::{EngineInfo, OptionKind, Patience, ScoreMeaning, UciProgram};
use crate::games::cancel::Cancel;
use crate::games::referee::{Fault, GameEnd, Limit, PlayedMove, RunningEngine, Turn, Value};

const STOP_PATIENCE: Duration = Duration::from_secs(10);
/// Options go out in batches that fit any pipe. An engine that echoes each one can then never
/// be stuck writing to us while we are stuck writing to it.
const BATCH_BYTES: usize = 2048;
const MAX_OPTIONS: usize = 100_000;
const PONDER: &str = "Ponder";
const CHESS960: &str = "UCI_Chess960";
/// With this set, Temper lists its search parameters among its options.
const SHOW_TUNABLES: &str = "ShowTunables";
/// Declared options that would spoil a fair game, and what they get unless the user sets them.
const FAIR_PLAY: [(&str, &str); 3] = [("Threads", "1"), ("OwnBook", "false"), (PONDER, "false")];

/// A program, and how one player runs it.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub name: &'a str,
    pub program: &'a UciProgram,
    pub options: &'a [(String, String)],
    pub ponders: bool,
}

pub struct UciEngine {
    process: Process,
    /// For messages: the path, as the user knows it.
    label: String,
    /// The player's.
    name: String,
    pub(super) info: EngineInfo,
    pub score_meaning: ScoreMeaning,
    patience: Patience,
    /// The principal variation of its last search.
    pv: String,
    /// The values of the last job.
    values: Vec<(String, Value)>,
    chess960: bool,
    ponders: bool,
    expected_reply: Option<String>,
    /// The `position` command of the search that runs on the opponent's time.
    pondering_on: Option<String>,
}

/// Asks for the engine's name and options, after sending `preamble`.
fn introduce(process: &mut Process, label: &str, preamble: &str, patience: Patience) -> Result<EngineInfo> {
    let mut info = EngineInfo { name: label.to_owned(), options: Vec::new() };
    let answer =
        process.ask(&format!("{preamble}uci\n"), Duration::from_millis(patience.startup_ms), |line| {
            info.read_line(line);
            if line == "uciok" || info.options.len() > MAX_OPTIONS { Break(()) } else { Continue(()) }
        });
    answer.map_err(|fault| anyhow!("{label} never answered \"uci\" with \"uciok\": it {fault}"))?;
    ensure!(info.options.len() <= MAX_OPTIONS, "{label} declares more than {MAX_OPTIONS} options");
    Ok(info)
}

impl UciEngine {
    pub fn start(launch: Launch, cancel: &Cancel) -> Result<Self> {
        let mut engine = Self::connect(launch, cancel)?;
        engine.apply(launch.options)?;
        Ok(engine)
    }

    /// What the program declares, whether or not its options fit that.
    pub fn declared(launch: Launch) -> Result<EngineInfo> {
        Ok(Self::connect(launch, &Cancel::default())?.info)
    }

    fn connect(Launch { name, program, ponders, .. }: Launch, cancel: &Cancel) -> Result<Self> {
        let label = program.path.display().to_string();
        let mut process = Process::spawn(program.command(), name, ponders, cancel)
            .with_context(|| format!("cannot start {label}"))?;
        let mut info = introduce(&mut process, &label, "", program.patience)?;
        if info.find(SHOW_TUNABLES).is_some() {
            info = introduce(
                &mut process,
                &label,
                &format!("setoption name {SHOW_TUNABLES} value true\n"),
                program.patience,
            )?;
        }
        Ok(Self {
            process,
            label,
            name: name.to_owned(),
            info,
            score_meaning: ScoreMeaning::STANDARD,
            patience: program.patience,
            pv: String::new(),
            values: Vec::new(),
            chess960: false,
            ponders,
            expected_reply: None,
            pondering_on: None,
        })
    }

    fn apply(&mut self, options: &[(String, String)]) -> Result<()> {
        let mut commands = Vec::new();
        for (name, value) in FAIR_PLAY {
            let differs = self.info.find(name).is_some_and(|option| match option.kind {
                OptionKind::Spin { default, min, .. } => default > 1 && min <= 1,
                OptionKind::Check { default } => default,
                _ => false,
            });
            let is_wanted = self.ponders && name == PONDER;
            if differs && !is_wanted && !options.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
                commands.extend(self.info.command(name, value)?);
            }
        }
        if self.ponders {
            commands.extend(self.info.command(PONDER, "true").context("it cannot ponder")?);
        }
        // The opening decides how castling is spelt, and the engine must agree with us.
        for (name, value) in options.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(CHESS960)) {
            commands.extend(self.info.command(name, value)?);
        }
        self.set_up(commands, self.patience.ping_ms)
    }

    /// Sends commands that need no answer, and waits until the engine has dealt with them.
    fn set_up(&mut self, commands: Vec<String>, patience_ms: u64) -> Result<()> {
        let mut batch = String::new();
        let mut commands = commands.into_iter().peekable();
        while let Some(command) = commands.next() {
            batch += &command;
            batch.push('\n');
            if commands.peek().is_none_or(|next| batch.len() + next.len() > BATCH_BYTES) {
                batch += "isready\n";
                let ready = |line: &str| if line == "readyok" { Break(()) } else { Continue(()) };
                let answer = self.process.ask(&batch, Duration::from_millis(patience_ms), ready);
                answer.map_err(|fault| anyhow!("{}, while being set up, {fault}", self.label))?;
                batch.clear();
            }
        }
        Ok(())
    }

    /// This is on no clock.
    fn stop_pondering(&mut self) -> Result<(), Fault> {
        if self.pondering_on.is_some() {
            let is_over =
                |line: &str| if Reply::default().read_line(line) { Break(()) } else { Continue(()) };
            self.process.ask("stop\n", STOP_PATIENCE, is_over)?;
            self.pondering_on = None;
        }
        Ok(())
    }

    /// Like [`RunningEngine::think`], but it returns with no move once `enough` holds for the
    /// search so far. The engine is then still searching, and only fit to be dropped.
    pub fn think_until(
        &mut self,
        turn: &Turn,
        enough: impl Fn(&PlayedMove) -> bool,
    ) -> Result<PlayedMove, Fault> {
        let position = position_command(turn);
        let commands = if self.pondering_on.take_if(|expected| *expected == position).is_some() {
            "ponderhit\n".to_owned()
        } else {
            self.stop_pondering()?;
            format!("{position}\ngo{}\n", limit_words(turn))
        };
        let mut reply = Reply::default();
        let started = Instant::now();
        let answer = self.process.ask(&commands, turn.clock.patience(), |line| {
            if reply.read_line(line) || enough(&reply.played) { Break(()) } else { Continue(()) }
        });
        self.pv = reply.pv;
        self.expected_reply = reply.ponder.filter(|_| self.ponders);
        match answer {
            Ok(()) => Ok(PlayedMove { micros: started.elapsed().as_micros() as u64, ..reply.played }),
            Err(fault) if fault.ending == GameEnd::Hang && turn.clock.limit.is_timed() => {
                Err(Fault { ending: GameEnd::TimeLoss, ..fault })
            }
            Err(fault) => Err(fault),
        }
    }
}

impl RunningEngine for UciEngine {
    fn new_game(&mut self, values: &[(String, Value)], chess960: bool) -> Result<()> {
        ensure!(self.pondering_on.is_none(), "{} would not stop pondering", self.label);
        let mut held: HashMap<&str, Value> =
            self.values.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        let mut commands = Vec::new();
        for (name, value) in values {
            if held.remove(name.as_str()) != Some(*value) {
                commands.extend(self.info.command(name, &value.to_string())?);
            }
        }
        // UCI cannot unset an option. The error has the engine started afresh.
        ensure!(held.is_empty(), "{} still holds values of an earlier job", self.label);
        if chess960 != self.chess960 {
            let command = self.info.command(CHESS960, &chess960.to_string());
            commands.extend(command.context("the opening is Chess960, which needs that option")?);
        }
        commands.push("ucinewgame".into());
        (self.values, self.chess960) = (values.to_vec(), chess960);
        self.set_up(commands, self.patience.new_game_ms)
    }

    fn think(&mut self, turn: &Turn) -> Result<PlayedMove, Fault> {
        let (played, position) = (self.think_until(turn, |_| false)?, turn.game.position());
        warn_of_illegal_pv(&self.name, &self.pv, position);
        let score = played.score.map(|score| self.score_meaning.standard(score, position.side_to_move()));
        Ok(PlayedMove { score, ..played })
    }

    fn has_sound_scores(&self) -> bool {
        self.score_meaning != ScoreMeaning::Senseless
    }

    fn expected_reply(&self) -> Option<&str> {
        self.expected_reply.as_deref()
    }

    fn ponder(&mut self, turn: &Turn) {
        let position = position_command(turn);
        self.process.tell(&format!("{position}\ngo ponder{}\n", limit_words(turn)), STOP_PATIENCE);
        self.pondering_on = Some(position);
    }

    fn end_game(&mut self) {
        // After a failure the next game starts the engine afresh.
        let _ = self.stop_pondering();
    }
}

/// Once for each player, on whichever thread.
fn warn_of_illegal_pv(name: &str, pv: &str, start: &Position) {
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let play = |position: Position, text| position.parse_move(text).map(|mv| position.play(mv)).ok_or(text);
    if let Err(illegal) = pv.split_ascii_whitespace().try_fold(*start, play)
        && WARNED.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned())
    {
        log::warn!(
            "{name} gave a PV with the illegal move {illegal}; later ones are not reported\n  from {}: {pv}",
            start.fen()
        );
    }
}

fn position_command(turn: &Turn) -> String {
    let mut command = match &turn.opening.fen {
        Some(fen) => format!("position fen {fen}"),
        None => "position startpos".to_owned(),
    };
    let played = turn.played.iter().map(|played| played.uci.as_str());
    for (ply, mv) in turn.opening.moves.split_ascii_whitespace().chain(played).enumerate() {
        command += if ply == 0 { " moves " } else { " " };
        command += mv;
    }
    command
}

/// The words after `go`, each with a space before it.
pub(super) fn limit_words(turn: &Turn) -> String {
    let word = |limit| match limit {
        Limit::Nodes(nodes) => format!(" nodes {nodes}"),
        Limit::Depth(depth) => format!(" depth {depth}"),
        Limit::MoveTime(millis) => format!(" movetime {millis}"),
        _ => clock_words(turn),
    };
    turn.clock.limit.parts().limits().map(word).collect()
}

fn clock_words(turn: &Turn) -> String {
    let ours = turn.clock.reading().expect("the limit has a clock");
    // Some engines need both clocks, even against a player that has none.
    let theirs = turn.opponent_clock.reading().unwrap_or(ours);
    let white_to_move = turn.game.position().side_to_move() == Color::White;
    let (white, black) = if white_to_move { (ours, theirs) } else { (theirs, ours) };
    let [wtime, btime, winc, binc] =
        [white.remaining, black.remaining, white.increment, black.increment].map(|time| time.as_millis());
    let moves_to_go = ours.moves_to_go.map_or(String::new(), |moves| format!(" movestogo {moves}"));
    format!(" wtime {wtime} btime {btime} winc {winc} binc {binc}{moves_to_go}")
}
