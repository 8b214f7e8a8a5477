//! Keeps `report.html` and `status.json` current while a run goes on.
//!
//! A thread of its own does the writing, so they stay current through a step that takes minutes.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::dir::{PAGE, versioned_json};
use super::status::{Headline, RunState, STATUS, Status, resume_command};
use crate::io::progress::{Observer, locked};
use crate::io::{atomic, interrupt};
use crate::report::{Banner, Report};

const MIN_GAP: Duration = Duration::from_secs(2);
/// Drawing and writing each wait this many times as long as they took, so together they cost half a percent.
const GAP_IN_COSTS: u32 = 400;
const MAX_WRITE_GAP: Duration = Duration::from_secs(20);

/// The runs of this process. A parent comes before its parts.
static ACTIVE: Mutex<Vec<Weak<Board>>> = Mutex::new(Vec::new());

type Draw<'a> = &'a dyn Fn() -> Option<(Value, Report)>;

pub(super) struct Live {
    board: Arc<Board>,
    /// Dropping the sender ends the thread.
    writer: Option<(Sender<()>, JoinHandle<()>)>,
    drawing_due: Instant,
}

/// What the run and the writer share.
struct Board {
    folder: PathBuf,
    observer: Arc<Observer>,
    started: Instant,
    shown: Mutex<(Status, Arc<Report>)>,
}

impl Live {
    pub fn start(
        folder: &Path,
        kind: &str,
        command: &str,
        observer: Arc<Observer>,
        first_page: Option<Draw>,
    ) -> Self {
        let status = Status {
            kind: kind.into(),
            command: command.into(),
            state: RunState::Running,
            ..Status::default()
        };
        let shown = Mutex::new((status, Arc::new(Report::new(&format!("tune {command}")))));
        let board = Arc::new(Board { folder: folder.to_owned(), observer, started: Instant::now(), shown });
        let mut active = locked(&ACTIVE);
        active.retain(|board| board.strong_count() > 0);
        active.push(Arc::downgrade(&board));
        drop(active);
        interrupt::before_exit(mark_all_stopped);

        let mut live = Self { board, writer: None, drawing_due: Instant::now() + MIN_GAP / 2 };
        if let Some(draw) = first_page {
            live.show(draw);
        }
        let ((stop, stopped), shared) = (mpsc::channel(), Arc::clone(&live.board));
        let keep_writing = move || {
            let mut last_cost = Duration::ZERO;
            loop {
                let started = Instant::now();
                // If the disk is full, the checkpoint says so.
                let _ = shared.write(atomic::write_lazily);
                locked(&shared.shown).0.reporting_seconds += started.elapsed().as_secs_f64();
                // One slow write may be a stall of the machine.
                let cost = std::mem::replace(&mut last_cost, started.elapsed()).min(last_cost);
                let gap = (cost * GAP_IN_COSTS).clamp(MIN_GAP, MAX_WRITE_GAP);
                if stopped.recv_timeout(gap) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        };
        live.writer = thread::Builder::new().spawn(keep_writing).ok().map(|thread| (stop, thread));
        live
    }

    pub fn wants_drawing(&self) -> bool {
        Instant::now() >= self.drawing_due
    }

    /// Takes the result so far and its page, for the next write.
    pub fn show(&mut self, draw: impl FnOnce() -> Option<(Value, Report)>) {
        let started = Instant::now();
        let drawn = draw();
        let (status, page) = &mut *locked(&self.board.shown);
        if let Some((report, drawn)) = drawn {
            (status.headline, *page) = (Headline::of(&report, false), Arc::new(drawn));
        }
        status.reporting_seconds += started.elapsed().as_secs_f64();
        self.drawing_due = Instant::now() + (started.elapsed() * GAP_IN_COSTS).max(MIN_GAP);
    }

    /// Leaves a page that no longer reloads. `ending` is the result, or else the error if there was one.
    pub fn end(mut self, ending: Result<&Value, Option<String>>) -> Result<()> {
        self.stop_writer();
        let mut shown = locked(&self.board.shown);
        match ending {
            Ok(report) => {
                (shown.0.state, shown.0.headline) = (RunState::Finished, Headline::of(report, true))
            }
            Err(error) => (shown.0.state, shown.0.error) = (RunState::Stopped, error),
        }
        drop(shown);
        self.board.write(|path, contents| atomic::write(path, contents))
    }

    fn stop_writer(&mut self) {
        if let Some((stop, thread)) = self.writer.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// So that no page reloads for ever after a second Ctrl-C.
fn mark_all_stopped() {
    let boards: Vec<_> = locked(&ACTIVE).iter().filter_map(Weak::upgrade).collect();
    for board in boards {
        let mut shown = locked(&board.shown);
        if shown.0.state == RunState::Running {
            shown.0.state = RunState::Stopped;
            drop(shown);
            let _ = board.write(atomic::write_lazily);
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.stop_writer();
    }
}

impl Board {
    fn write(&self, write: fn(&Path, &[u8]) -> Result<()>) -> Result<()> {
        let (mut status, page) = locked(&self.shown).clone();
        let boards: Vec<_> = locked(&ACTIVE).iter().filter_map(Weak::upgrade).collect();
        let part = boards.iter().rev().find_map(|it| Some((it.folder.strip_prefix(&self.folder).ok()?, it)));
        let part = part.filter(|(path, _)| status.state == RunState::Running && !path.as_os_str().is_empty());
        status.part = part.map(|(path, _)| path.to_string_lossy().replace('\\', "/"));
        status.progress = part.map_or(self, |(_, board)| board).observer.reading();
        status
            .progress
            .iter_mut()
            .filter(|_| status.state != RunState::Running)
            .for_each(|it| it.seconds_left = None);
        let now = jiff::Timestamp::now();
        (status.updated, status.seconds) = (now.as_second(), self.started.elapsed().as_secs_f64());
        let html =
            self.banner(&status, now).map_or_else(|| page.to_html(), |banner| page.to_html_under(&banner));
        write(&self.folder.join(PAGE), html.as_bytes())?;
        write(&self.folder.join(STATUS), versioned_json(&status)?.as_bytes())
    }

    fn banner(&self, status: &Status, now: jiff::Timestamp) -> Option<Banner> {
        let time = now.strftime("%Y-%m-%d %H:%M:%S UTC");
        let progress = status.progress.as_ref();
        let (state, details) = match status.state {
            RunState::Finished => return None,
            RunState::Running => (
                "Running",
                format!("As of {time}. If this time stands still, the run has died; see tune runs."),
            ),
            RunState::Stopped => {
                let error = status.error.as_ref().map_or(String::new(), |error| format!("{error}. "));
                ("Stopped", format!("{error}To continue: {}", resume_command(&status.command, &self.folder)))
            }
        };
        Some(Banner {
            headline: progress.map_or(state.to_owned(), |progress| format!("{state}: {progress}")),
            share_done: progress
                .and_then(|it| Some(it.done as f64 / it.total.filter(|&total| total > 0)? as f64)),
            details,
            link: status.part.as_ref().map(|part| (format!("Now at: {part}"), format!("./{part}/{PAGE}"))),
            reloads: status.state == RunState::Running,
        })
    }
}
