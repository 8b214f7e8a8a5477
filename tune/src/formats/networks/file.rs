//! The weights of a [`Layout`] as 16-bit numbers: the hidden weights by input, the hidden biases, the output weights and
//! the output biases.

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use rand::Rng;
use temper_engine::internal::board::{Role, Square};
use temper_params::network::Network;

use super::layout::{FirstSquare, INPUTS, InputOrder, Layout, OutputOrder, SQUARES};
use crate::io::seeds;

/// Trainers pad a file to a multiple of this.
const ALIGNMENT: usize = 64;

/// A table of a `Network`.
#[derive(Clone, Copy)]
enum Table {
    HiddenWeights,
    HiddenBiases,
    OutputWeights,
}

impl Layout {
    pub fn weight_count(&self) -> usize {
        (INPUTS * self.king_bucket_count() + 1 + 2 * self.output_buckets) * self.width + self.output_buckets
    }

    /// Without padding, and with it.
    pub fn file_lens(&self) -> [usize; 2] {
        let len = self.header_bytes + self.weight_count() * size_of::<i16>();
        [len, len.next_multiple_of(ALIGNMENT)]
    }

    /// Our input for the file's.
    fn our_input(&self, input: usize) -> usize {
        let (first, kind, square) =
            (input / INPUTS * INPUTS, input % INPUTS / SQUARES, Square::new(input % SQUARES));
        let kind = match self.input_order {
            InputOrder::ByColour => 2 * (kind % Role::ALL.len()) + kind / Role::ALL.len(),
            InputOrder::ByRole => kind,
        };
        let square = if self.first_square == FirstSquare::A8 { square.flipped() } else { square };
        first + kind * SQUARES + square.index()
    }

    /// Where a `Network` has each of the file's numbers, up to the output biases.
    fn places(&self) -> impl Iterator<Item = (Table, usize)> {
        let (width, stride, buckets) = (self.width, self.shape().width, self.output_buckets);
        let hidden = (0..INPUTS * self.king_bucket_count()).flat_map(move |input| {
            let first = self.our_input(input) * stride;
            (first..first + width).map(|at| (Table::HiddenWeights, at))
        });
        let outputs = (0..2 * width * buckets).map(move |at| {
            let (bucket, unit) = match self.output_order {
                OutputOrder::ByBucket => (at / (2 * width), at % (2 * width)),
                OutputOrder::ByUnit => (at % buckets, at / buckets),
            };
            (Table::OutputWeights, (2 * bucket + unit / width) * stride + unit % width)
        });
        hidden.chain((0..width).map(|at| (Table::HiddenBiases, at))).chain(outputs)
    }

    /// There must be [`Self::weight_count`] numbers, or more.
    pub fn network_of(&self, numbers: &[i16]) -> Network {
        let (mut network, mut numbers) = (Network::zeroed(self.shape()), numbers.iter().copied());
        for ((table, at), number) in self.places().zip(&mut numbers) {
            let table = match table {
                Table::HiddenWeights => &mut network.hidden_weights,
                Table::HiddenBiases => &mut network.hidden_biases,
                Table::OutputWeights => &mut network.output_weights,
            };
            cast_slice_mut(table)[at] = number;
        }
        network.output_biases = numbers.take(self.output_buckets).map(i32::from).collect();
        network
    }

    pub fn numbers_of(&self, network: &Network) -> Result<Vec<i16>> {
        let weights = self.places().map(|(table, at)| {
            let table = match table {
                Table::HiddenWeights => &network.hidden_weights,
                Table::HiddenBiases => &network.hidden_biases,
                Table::OutputWeights => &network.output_weights,
            };
            Ok(cast_slice(table)[at])
        });
        let biases = network.output_biases.iter().map(|&bias| i16::try_from(bias));
        weights.chain(biases).collect::<Result<_, _>>().context("an output bias does not fit 16 bits")
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Network> {
        let [plain, padded] = self.file_lens();
        ensure!(
            (plain..=padded).contains(&bytes.len()),
            "it has {} bytes, and a network {self} has {plain}, or {padded} with padding\n  \
             check `width`, `king_buckets`, `output_buckets` and `header_bytes`",
            bytes.len()
        );
        let numbers: Vec<_> =
            bytes[self.header_bytes..].as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
        Ok(self.network_of(&numbers))
    }

    /// The header and the padding are those of an `earlier` file of this layout, if there is one.
    pub fn write(&self, network: &Network, earlier: Option<&[u8]>) -> Result<Vec<u8>> {
        let [plain, padded] = self.file_lens();
        let earlier = earlier.filter(|bytes| (plain..=padded).contains(&bytes.len()));
        let mut bytes = earlier.map_or_else(|| vec![0; padded], <[u8]>::to_vec);
        let numbers: Vec<_> = self.numbers_of(network)?.into_iter().flat_map(i16::to_le_bytes).collect();
        bytes[self.header_bytes..plain].copy_from_slice(&numbers);
        Ok(bytes)
    }

    /// Its evals change with every weight that is misread. About half of its units are neither off nor clipped.
    pub fn random_network(&self) -> Network {
        let ([hidden_one, output_one], mut random) = (self.quantisation, seeds::stream(seeds::FIXED, 0));
        let hidden_len = (INPUTS * self.king_bucket_count() + 1) * self.width;
        // Output weights that shrink with the width keep the evals at a few pawns.
        let [hidden, output] =
            [hidden_one / 6, 4 * output_one / self.width.isqrt() as i32].map(|it| it.max(1) as i16);
        let size = |at| if at < hidden_len { hidden } else { output };
        let numbers: Vec<_> =
            (0..self.weight_count()).map(|at| random.random_range(-size(at)..=size(at))).collect();
        self.network_of(&numbers)
    }
}
