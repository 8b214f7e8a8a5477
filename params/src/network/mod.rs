//! A quantised network, and its file. A [`Network`] is read from bytes that are checked first, and holds the integer
//! weights that the engine plays. Its [`Shape`] names the architecture and the sizes. docs/networks.md gives the
//! layout.

mod header;
mod shape;

use std::fmt;
use std::path::Path;

use bytemuck::{Pod, Zeroable};

use crate::Error;
use crate::document::read_bounded;
use header::Header;
pub use shape::*;

pub const MAGIC: &[u8; 8] = b"TEMPERNN";
/// The largest shape, with threats, takes 163 MiB.
pub const MAX_BYTES: u64 = 192 << 20;
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Lanes(pub [i16; LANES]);

#[derive(Clone, PartialEq, Eq)]
pub struct Network {
    pub shape: Shape,
    /// The positions in the largest data set that it was trained on, if that is known.
    pub learnt_from: Option<u64>,
    /// A row of `Shape::row_len` for each piece input.
    pub hidden_weights: Vec<Lanes>,
    pub hidden_biases: Vec<Lanes>,
    /// By threat input and unit.
    pub threat_weights: Vec<Lanes>,
    /// For each output bucket: by side (the mover first) and unit, or else the parts of its stack.
    pub output_weights: Vec<Lanes>,
    /// In multiples of `1 / (HIDDEN_ONE * OUTPUT_ONE)`, or after a stack of `1 / STACK_ONE`.
    pub output_biases: Vec<i32>,
}

impl Network {
    pub fn zeroed(shape: Shape) -> Self {
        let [hidden_weights, hidden_biases, threat_weights, output_weights] =
            table_lens(&shape).map(|len| vec![Lanes::default(); len / LANES]);
        let output_biases = vec![0; shape.output_buckets];
        Self {
            shape,
            learnt_from: None,
            hidden_weights,
            hidden_biases,
            threat_weights,
            output_weights,
            output_biases,
        }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = read_bounded(path, MAX_BYTES).map_err(|cause| cause.to_string());
        let network = bytes.and_then(|bytes| Self::from_bytes(&bytes));
        network.map_err(|cause| Error::Network { path: path.to_owned(), cause })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(
            "it is not a Temper network; `tune nnue` makes one, and `tune params import` reads bullet's",
        )?;
        let version = take_word(&mut rest)?;
        if version != VERSION {
            return Err(format!(
                "it has version {version}, and this release reads {VERSION}; upgrade Temper"
            ));
        }
        if take_word(&mut rest)? != crc32fast::hash(rest) {
            return Err("its checksum is wrong, so it is damaged or truncated; copy it again".to_owned());
        }
        let header_len = take_word(&mut rest)? as usize;
        let header: Header = serde_json::from_slice(take(&mut rest, header_len)?)
            .map_err(|cause| format!("its header is unreadable: {cause}"))?;
        let shape = header.shape()?;
        let [hidden_weights, hidden_biases, threat_weights, output_weights] =
            table_lens(&shape).map(|len| take_weights(&mut rest, len));
        let output_biases = (0..shape.output_buckets).map(|_| take_word(&mut rest).map(u32::cast_signed));
        let network = Self {
            shape,
            learnt_from: header.learnt_from,
            hidden_weights: hidden_weights?,
            hidden_biases: hidden_biases?,
            threat_weights: threat_weights?,
            output_weights: output_weights?,
            output_biases: output_biases.collect::<Result<_, _>>()?,
        };
        network.check_weights()?;
        rest.is_empty().then_some(network).ok_or_else(|| "it is longer than its shape says".to_owned())
    }

    pub fn check_weights(&self) -> Result<(), String> {
        let allowed = -MAX_OUTPUT_WEIGHT..=MAX_OUTPUT_WEIGHT;
        let fits = |lanes: &Lanes| lanes.0.iter().all(|weight| allowed.contains(weight));
        let is_playable = self.shape.has_stacks() || self.output_weights.iter().all(fits);
        is_playable.then_some(()).ok_or_else(|| format!("an output weight is beyond ±{MAX_OUTPUT_WEIGHT}"))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = self.body();
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// What the checksum covers.
    fn body(&self) -> Vec<u8> {
        let header =
            serde_json::to_vec(&Header::of(&self.shape, self.learnt_from)).expect("the header is plain data");
        let mut body = [&(header.len() as u32).to_le_bytes(), &header[..]].concat();
        for table in [&self.hidden_weights, &self.hidden_biases, &self.threat_weights, &self.output_weights] {
            for lanes in table {
                body.extend_from_slice(lanes.0.map(i16::to_le_bytes).as_flattened());
            }
        }
        body.extend(self.output_biases.iter().flat_map(|bias| bias.to_le_bytes()));
        body
    }
}

/// The number of weights in each table, in the file's order.
fn table_lens(shape: &Shape) -> [usize; 4] {
    let (row, outputs) = (shape.row_len(), shape.output_buckets * shape.output_len());
    [shape.piece_inputs() * row, row, shape.threat_inputs() * shape.threat_row_len(), outputs]
}

/// "network 1f2e3d4c (768×1 → 128×2 → 8)", by its checksum.
impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "network {:08x} ({})", crc32fast::hash(&self.body()), self.shape)
    }
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8], String> {
    rest.split_off(..len).ok_or_else(|| "it is shorter than its shape says".to_owned())
}

fn take_word(rest: &mut &[u8]) -> Result<u32, String> {
    Ok(u32::from_le_bytes(take(rest, size_of::<u32>())?.as_chunks().0[0]))
}

fn take_weights(rest: &mut &[u8], count: usize) -> Result<Vec<Lanes>, String> {
    let pairs = take(rest, count * size_of::<i16>())?.as_chunks().0;
    Ok(pairs.as_chunks().0.iter().map(|pairs| Lanes(pairs.map(i16::from_le_bytes))).collect())
}
