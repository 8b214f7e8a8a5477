//! Parsing a stream on all cores without losing its order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result};

/// Enough to keep every thread busy while the oldest piece is awaited. It bounds memory.
const PIECES_PER_THREAD: usize = 3;

/// Takes pieces from `next`, runs `work` on them in the current rayon pool, and gives the results to
/// `consume` in their original order. The first error in that order ends it.
pub fn map_in_order<C: Send, T: Send>(
    mut next: impl FnMut() -> Result<Option<C>>,
    work: impl Fn(C) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let most_in_flight = rayon::current_num_threads() * PIECES_PER_THREAD;
    let work = &work;
    rayon::in_place_scope_fifo(|scope| {
        let mut in_flight = VecDeque::new();
        let ending = loop {
            let piece = match next() {
                Ok(Some(piece)) => piece,
                ending => break ending,
            };
            let (sender, receiver) = sync_channel(1);
            // Nobody listens after an error.
            scope.spawn_fifo(move |_| drop(sender.send(work(piece))));
            in_flight.push_back(receiver);
            if in_flight.len() >= most_in_flight {
                consume(wait(&in_flight.pop_front().expect("just pushed"))?)?;
            }
        };
        in_flight.iter().try_for_each(|receiver| consume(wait(receiver)?))?;
        ending.map(drop)
    })
}

/// A caller that is itself one of the pool's threads must work while it waits, or a pool of one would hang.
fn wait<T>(receiver: &Receiver<Result<T>>) -> Result<T> {
    loop {
        if let Ok(result) = receiver.try_recv() {
            return result;
        }
        if rayon::yield_now() != Some(rayon::Yield::Executed) {
            return receiver.recv().context("a worker thread failed")?;
        }
    }
}
