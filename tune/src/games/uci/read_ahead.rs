//! Keeps a pipe empty while nobody reads it, so that a pondering engine never waits to print.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

const CHUNK_BYTES: usize = 4096;
const MAX_CHUNKS: usize = 16_384;

pub struct ReadAhead {
    chunks: Receiver<Vec<u8>>,
    current: VecDeque<u8>,
}

impl ReadAhead {
    pub fn new(mut source: impl Read + Send + 'static) -> Self {
        let (sender, chunks) = mpsc::sync_channel(MAX_CHUNKS);
        thread::spawn(move || {
            let mut chunk = [0; CHUNK_BYTES];
            while let Ok(count @ 1..) = source.read(&mut chunk)
                && sender.send(chunk[..count].to_vec()).is_ok()
            {}
        });
        Self { chunks, current: VecDeque::new() }
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty() {
            self.current = self.chunks.recv().unwrap_or_default().into();
        }
        self.current.read(buffer)
    }
}
