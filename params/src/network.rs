//! A quantised network, and its file. docs/nnue.md gives the layout.

use std::fmt;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::document::read_bounded;

/// Piece-square inputs of one king bucket.
pub const INPUTS: usize = 768;
/// The king's squares after mirroring: four files of eight ranks.
pub const KING_SQUARES: usize = 32;
pub const MAX_WIDTH: usize = 1024;
pub const WIDTH_STEP: usize = 32;
pub const MAX_OUTPUT_BUCKETS: usize = 8;
/// What 1.0 is stored as, in the hidden layer and in the output weights.
pub const HIDDEN_ONE: i16 = 255;
pub const OUTPUT_ONE: i16 = 64;
/// So that an activation times a weight fits 16 bits.
pub const MAX_OUTPUT_WEIGHT: i16 = 127;
/// An output of 1.0, in centipawns.
pub const OUTPUT_CENTIPAWNS: i32 = 256;
pub const LANES: usize = 16;

const MAGIC: &[u8; 8] = b"TEMPERNN";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;
const INPUT_KIND: &str = "piece_square";
const ACTIVATION: &str = "squared_clipped_relu";

/// As many weights as one vector instruction takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Lanes(pub [i16; LANES]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The bucket of each square of a side's own king: a1 to d1, a2 to d2…
    pub bucket_of_king: [u8; KING_SQUARES],
    pub width: usize,
    pub output_buckets: usize,
}

impl Shape {
    pub fn king_buckets(&self) -> usize {
        self.bucket_of_king.iter().max().map_or(0, |&last| usize::from(last)) + 1
    }

    pub fn check(&self) -> Result<(), String> {
        let is_playable = self.king_buckets() <= KING_SQUARES
            && (1..=MAX_WIDTH).contains(&self.width)
            && self.width.is_multiple_of(WIDTH_STEP)
            && (1..=MAX_OUTPUT_BUCKETS).contains(&self.output_buckets);
        is_playable.then_some(()).ok_or_else(|| {
            format!(
                "its shape is {self}, and the limits are {KING_SQUARES} king buckets, a width up to \
                 {MAX_WIDTH} in steps of {WIDTH_STEP}, and {MAX_OUTPUT_BUCKETS} output buckets"
            )
        })
    }

    /// Rows of `width` weights in each of the network's three tables.
    fn rows(&self) -> [usize; 3] {
        [self.king_buckets() * INPUTS, 1, self.output_buckets * 2]
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{INPUTS}×{} → {}×2 → {}", self.king_buckets(), self.width, self.output_buckets)
    }
}

/// Names each part, so that a later file can have other inputs or more layers.
#[derive(Serialize, Deserialize)]
struct Header {
    inputs: String,
    bucket_of_king: [u8; KING_SQUARES],
    layers: Vec<Layer>,
    output_buckets: usize,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    width: usize,
    activation: String,
}

impl Header {
    fn shape(&self) -> Result<Shape, String> {
        match &self.layers[..] {
            [Layer { width, activation }] if activation == ACTIVATION && self.inputs == INPUT_KIND => {
                let Self { bucket_of_king, output_buckets, .. } = *self;
                let shape = Shape { bucket_of_king, width: *width, output_buckets };
                shape.check().map(|()| shape)
            }
            _ => Err("it has inputs or layers that this release doesn't know; upgrade Temper".to_owned()),
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Network {
    pub shape: Shape,
    /// By king bucket, input and unit.
    pub hidden_weights: Vec<Lanes>,
    pub hidden_biases: Vec<Lanes>,
    /// By output bucket, side (the mover first) and unit.
    pub output_weights: Vec<Lanes>,
    /// In multiples of `1 / (HIDDEN_ONE * OUTPUT_ONE)`.
    pub output_biases: Vec<i32>,
}

impl Network {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = read_bounded(path, MAX_BYTES).map_err(|cause| cause.to_string());
        let network = bytes.and_then(|bytes| Self::from_bytes(&bytes));
        network.map_err(|cause| Error::Network { path: path.to_owned(), cause })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let mut rest =
            bytes.strip_prefix(MAGIC).ok_or("it is not a Temper network; `tune nnue` makes one")?;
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
        let [hidden_weights, hidden_biases, output_weights] =
            shape.rows().map(|rows| take_weights(&mut rest, rows * shape.width));
        let output_biases = (0..shape.output_buckets).map(|_| take_word(&mut rest).map(u32::cast_signed));
        let network = Self {
            shape,
            hidden_weights: hidden_weights?,
            hidden_biases: hidden_biases?,
            output_weights: output_weights?,
            output_biases: output_biases.collect::<Result<_, _>>()?,
        };
        let allowed = -MAX_OUTPUT_WEIGHT..=MAX_OUTPUT_WEIGHT;
        if !network.output_weights.iter().flat_map(|lanes| lanes.0).all(|weight| allowed.contains(&weight)) {
            return Err(format!("an output weight is beyond ±{MAX_OUTPUT_WEIGHT}"));
        }
        rest.is_empty().then_some(network).ok_or_else(|| "it is longer than its shape says".to_owned())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = self.body();
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    /// What the checksum covers.
    fn body(&self) -> Vec<u8> {
        let Shape { bucket_of_king, width, output_buckets } = self.shape;
        let layers = vec![Layer { width, activation: ACTIVATION.to_owned() }];
        let header = Header { inputs: INPUT_KIND.to_owned(), bucket_of_king, layers, output_buckets };
        let header = serde_json::to_vec(&header).expect("the header is plain data");
        let mut body = [&(header.len() as u32).to_le_bytes(), &header[..]].concat();
        let tables = [&self.hidden_weights, &self.hidden_biases, &self.output_weights];
        body.extend(tables.into_iter().flatten().flat_map(|lanes| lanes.0).flat_map(i16::to_le_bytes));
        body.extend(self.output_biases.iter().flat_map(|bias| bias.to_le_bytes()));
        body
    }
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
