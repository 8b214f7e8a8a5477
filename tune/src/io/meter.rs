//! Counts what goes into the decoders and what comes out, and so stops an archive that never ends.

use std::cell::Cell;
use std::io::{self, Read, Seek};
use std::rc::Rc;

/// Positions and games pack to a twentieth at best. Any input may unpack to the allowance.
const MAX_RATIO: u64 = 250;
const ALLOWANCE_BYTES: u64 = 256 << 20;

/// An error that already names its cause, and passes through the decoders around it unchanged.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Refusal(String);

impl Refusal {
    pub fn error(cause: String) -> io::Error {
        io::Error::other(Refusal(cause))
    }

    /// Turns a decoder's terse error into a cause and a remedy.
    pub fn of(packer: &str, error: io::Error) -> io::Error {
        let fault = match error.kind() {
            _ if error.get_ref().is_some_and(|inner| inner.is::<Refusal>()) => return error,
            io::ErrorKind::Interrupted => return error,
            io::ErrorKind::UnexpectedEof => "truncated".to_owned(),
            _ => format!("damaged ({error})"),
        };
        Refusal::error(format!("the {packer} archive is {fault}\n  copy or download it again"))
    }
}

/// Its clones share the counts.
#[derive(Clone, Default)]
pub struct Meter {
    stored: Rc<Cell<u64>>,
    unpacked: Rc<Cell<u64>>,
}

impl Meter {
    /// The bytes taken from files, as they are stored.
    pub fn stored(&self) -> u64 {
        self.stored.get()
    }

    pub(super) fn file<R>(&self, inner: R) -> Stored<R> {
        Stored { inner, meter: self.clone() }
    }

    pub(super) fn unpacked<R>(&self, packer: &'static str, inner: R) -> Unpacked<R> {
        Unpacked { packer, inner, meter: self.clone() }
    }
}

pub(super) struct Stored<R> {
    inner: R,
    meter: Meter,
}

impl<R: Read> Read for Stored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.meter.stored.update(|total| total + count as u64))
    }
}

impl<R: Seek> Seek for Stored<R> {
    fn seek(&mut self, place: io::SeekFrom) -> io::Result<u64> {
        self.inner.seek(place)
    }
}

pub(super) struct Unpacked<R> {
    packer: &'static str,
    inner: R,
    meter: Meter,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer).map_err(|error| Refusal::of(self.packer, error))?;
        self.meter.unpacked.update(|total| total + count as u64);
        if self.meter.unpacked.get() > ALLOWANCE_BYTES + MAX_RATIO * self.meter.stored() {
            return Err(Refusal::error(format!(
                "it unpacks to more than the limit of {MAX_RATIO} times its size, which no real data does\n  \
                 if it is sound, unpack it first, or pipe it in unpacked"
            )));
        }
        Ok(count)
    }
}
