//! The architectures, their sizes and their fixed-point scales. docs/networks.md describes them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The king's squares after mirroring: four files of eight ranks.
pub const KING_SQUARES: usize = 32;
/// Each attack of a piece on an empty board, times the kinds of piece whose presence there counts.
pub const THREAT_INPUTS: usize = 60_144;
/// The threat inputs of `mirrored` are these cases, each in one of these grades.
pub const TACTIC_CASES: usize = 800;
pub const TACTIC_GRADES: usize = 3;
/// They reach only the first units of each side, which is so cheap that each eval sums them anew.
pub const TACTIC_UNITS: usize = 64;
pub const MAX_WIDTH: usize = 1024;
/// Networks that were trained on a GPU are often wider.
pub const MAX_SIMPLE_WIDTH: usize = 4096;
pub const WIDTH_STEP: usize = 32;
pub const MAX_OUTPUT_BUCKETS: usize = 8;
/// As many weights as one vector instruction takes.
pub const LANES: usize = 16;

/// What 1.0 is stored as: in the hidden layer, in the output weights, and in a layer stack.
pub const HIDDEN_ONE: i16 = 255;
pub const OUTPUT_ONE: i16 = 64;
pub const STACK_ONE: i16 = 256;
/// So that an activation times a weight fits 16 bits.
pub const MAX_OUTPUT_WEIGHT: i16 = 127;

/// The units of a stack's two layers.
pub const FIRST_UNITS: usize = 31;
pub const SECOND_UNITS: usize = 32;
/// The first layer's units squared and then plain, each half padded with a zero.
pub const SECOND_INPUTS: usize = 2 * (FIRST_UNITS + 1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    /// One hidden layer, over a board that is mirrored by the king's side.
    #[default]
    Mirrored,
    /// bullet's plain network: one hidden layer, and no mirroring.
    Simple,
    /// Inputs for every square of the king, and layer stacks.
    HalfKa,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    #[serde(default)]
    pub architecture: Architecture,
    #[serde(default)]
    pub threats: bool,
    /// The bucket of each square of a side's own king: a1 to d1, a2 to d2…
    pub bucket_of_king: [u8; KING_SQUARES],
    pub width: usize,
    pub output_buckets: usize,
}

impl Shape {
    pub fn mirrored(bucket_of_king: [u8; KING_SQUARES], width: usize, output_buckets: usize) -> Self {
        Self { architecture: Architecture::Mirrored, threats: false, bucket_of_king, width, output_buckets }
    }

    pub fn simple(width: usize, output_buckets: usize) -> Self {
        Self {
            architecture: Architecture::Simple,
            ..Self::mirrored([0; KING_SQUARES], width, output_buckets)
        }
    }

    pub fn half_ka(width: usize, threats: bool) -> Self {
        let each_square =
            Self::mirrored(std::array::from_fn(|square| square as u8), width, MAX_OUTPUT_BUCKETS);
        Self { architecture: Architecture::HalfKa, threats, ..each_square }
    }

    #[inline(always)]
    pub fn has_stacks(&self) -> bool {
        self.architecture == Architecture::HalfKa
    }

    pub fn king_buckets(&self) -> usize {
        self.bucket_of_king.iter().max().map_or(0, |&last| usize::from(last)) + 1
    }

    /// Where the bucket gives the own king's square, both kings are one kind.
    #[inline(always)]
    pub fn piece_kinds(&self) -> usize {
        if self.has_stacks() { 11 } else { 12 }
    }

    pub fn inputs_per_bucket(&self) -> usize {
        self.piece_kinds() * 64
    }

    pub fn piece_inputs(&self) -> usize {
        self.king_buckets() * self.inputs_per_bucket()
    }

    pub fn threat_inputs(&self) -> usize {
        match self.threats {
            true if self.has_stacks() => THREAT_INPUTS,
            true => TACTIC_GRADES * TACTIC_CASES,
            false => 0,
        }
    }

    /// The weights of one threat input.
    pub fn threat_row_len(&self) -> usize {
        if self.has_stacks() { self.width } else { 2 * TACTIC_UNITS }
    }

    /// Whether it has the threat inputs of `mirrored`.
    #[inline(always)]
    pub fn has_tactics(&self) -> bool {
        self.threats && !self.has_stacks()
    }

    /// The weights of one piece input: the hidden units, then any piece-square outputs.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.width + if self.has_stacks() { LANES } else { 0 }
    }

    /// The lengths of a stack's parts: the weights and the biases of both layers, then the output's weights.
    #[inline(always)]
    pub fn stack_parts(&self) -> [usize; 5] {
        [FIRST_UNITS * self.width, FIRST_UNITS + 1, SECOND_UNITS * SECOND_INPUTS, SECOND_UNITS, SECOND_UNITS]
    }

    /// The weights after the hidden layer, in one output bucket.
    #[inline(always)]
    pub fn output_len(&self) -> usize {
        if self.has_stacks() { self.stack_parts().iter().sum() } else { 2 * self.width }
    }

    /// An output of 1.0, in centipawns.
    #[inline(always)]
    pub fn output_centipawns(&self) -> i32 {
        if self.architecture == Architecture::Simple { 400 } else { 256 }
    }

    pub fn check(&self) -> Result<(), String> {
        let Self { width, output_buckets, threats, .. } = *self;
        let (is_consistent, max_width) = match self.architecture {
            Architecture::Mirrored => (true, MAX_WIDTH),
            Architecture::Simple => (*self == Self::simple(width, output_buckets), MAX_SIMPLE_WIDTH),
            Architecture::HalfKa => (*self == Self::half_ka(width, threats), MAX_WIDTH),
        };
        if !is_consistent {
            return Err(format!("its buckets, {self}, do not go with its inputs and layers"));
        }
        if self.has_tactics() && width < TACTIC_UNITS {
            return Err(format!("its shape is {self}, and threats need a width of at least {TACTIC_UNITS}"));
        }
        let is_playable = self.king_buckets() <= KING_SQUARES
            && (1..=max_width).contains(&width)
            && width.is_multiple_of(WIDTH_STEP)
            && (1..=MAX_OUTPUT_BUCKETS).contains(&output_buckets);
        is_playable.then_some(()).ok_or_else(|| {
            format!(
                "its shape is {self}, and the limits are {KING_SQUARES} king buckets, a width up to \
                 {max_width} in steps of {WIDTH_STEP}, and {MAX_OUTPUT_BUCKETS} output buckets"
            )
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (inputs, kings) = (self.inputs_per_bucket(), self.king_buckets());
        let Self { width, output_buckets, .. } = self;
        let threats = if self.threats { " + threats" } else { "" };
        match self.architecture {
            Architecture::Mirrored => write!(f, "{inputs}×{kings}{threats} → {width}×2 → {output_buckets}"),
            Architecture::Simple => write!(f, "simple {inputs} → {width}×2 → {output_buckets}"),
            Architecture::HalfKa => {
                write!(f, "halfka {inputs}×{kings}{threats} → {width}×2 → ")?;
                write!(f, "({FIRST_UNITS} → {SECOND_UNITS} → 1)×{output_buckets}")
            }
        }
    }
}
