//! bullet's `quantised.bin`, for its plain network. It has no header, so its length must give its shape.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use temper_params::network::{
    Architecture, MAX_OUTPUT_BUCKETS, MAX_SIMPLE_WIDTH, Network, Shape, WIDTH_STEP,
};

use super::network_trial::NetworkTrial;

const INPUTS: usize = 768;
const SQUARES: usize = 64;
const ROLES: usize = 6;
const ALIGNMENT: usize = 64;
/// Engines take widths that fill their vector registers.
const WIDTH_MULTIPLE: usize = 16;
pub const MAX_BYTES: usize = file_len(MAX_SIMPLE_WIDTH, MAX_OUTPUT_BUCKETS);

const fn weights(width: usize, buckets: usize) -> usize {
    (INPUTS + 1 + 2 * buckets) * width + buckets
}

const fn file_len(width: usize, buckets: usize) -> usize {
    (weights(width, buckets) * size_of::<i16>()).next_multiple_of(ALIGNMENT)
}

/// Our input for bullet's, which has all the own pieces first.
fn our_input(input: usize) -> usize {
    let (enemy, role) = (input / (ROLES * SQUARES), input / SQUARES % ROLES);
    (2 * role + enemy) * SQUARES + input % SQUARES
}

pub fn write(network: &Network) -> Result<Vec<u8>> {
    let Shape { architecture, width, output_buckets, .. } = network.shape;
    ensure!(
        architecture == Architecture::Simple,
        "bullet's file cannot hold the shape {}\n  train one that it can with `tune nnue --architecture simple`",
        network.shape
    );
    let hidden: &[i16] = cast_slice(&network.hidden_weights);
    let mut values: Vec<i16> =
        (0..INPUTS).flat_map(|input| &hidden[our_input(input) * width..][..width]).copied().collect();
    values.extend(cast_slice::<_, i16>(&network.hidden_biases));
    values.extend(cast_slice::<_, i16>(&network.output_weights));
    for &bias in &network.output_biases {
        values.push(bias.try_into().context("an output bias does not fit the 16 bits of bullet's file")?);
    }
    let mut bytes: Vec<u8> = values.into_iter().flat_map(i16::to_le_bytes).collect();
    bytes.resize(file_len(width, output_buckets), 0);
    Ok(bytes)
}

/// bullet writes the output weights unit by unit, unless it is told to transpose them, when they go bucket by bucket.
/// The file does not say which, so the order that evaluates plain positions better is taken.
pub fn read(bytes: &[u8], output_buckets: Option<usize>) -> Result<Network> {
    let (width, buckets) = sizes(bytes.len(), output_buckets)?;
    let mut values: Vec<i16> = bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect();
    log::info!("The file holds a network 768 → {width}×2 → {buckets}");
    let by_bucket = network_of(&values, width, buckets)?;
    let outputs = &mut values[(INPUTS + 1) * width..][..2 * width * buckets];
    let transposed: Vec<i16> =
        (0..buckets).flat_map(|bucket| outputs.iter().skip(bucket).step_by(buckets).copied()).collect();
    outputs.copy_from_slice(&transposed);
    match network_of(&values, width, buckets) {
        Ok(by_unit) if NetworkTrial::of(&by_unit).agreement > NetworkTrial::of(&by_bucket).agreement => {
            log::info!("note: the output weights are read unit by unit, as plain positions show them to be");
            Ok(by_unit)
        }
        _ => Ok(by_bucket),
    }
}

/// A width between our steps is filled up with units that do nothing.
fn network_of(values: &[i16], width: usize, buckets: usize) -> Result<Network> {
    let (tables, biases) = values[..weights(width, buckets)].split_at(weights(width, buckets) - buckets);
    let mut network = Network::zeroed(Shape::simple(width.next_multiple_of(WIDTH_STEP), buckets));
    let stride = network.shape.width;
    for (number, row) in tables.chunks(width).enumerate() {
        let (table, at) = match number {
            ..INPUTS => (&mut network.hidden_weights, our_input(number)),
            INPUTS => (&mut network.hidden_biases, 0),
            _ => (&mut network.output_weights, number - INPUTS - 1),
        };
        cast_slice_mut(table)[at * stride..][..width].copy_from_slice(row);
    }
    network.output_biases = biases.iter().copied().map(i32::from).collect();
    network.check_weights().map_err(|cause| {
        anyhow!("{cause}\n  it must be quantised by 255 and 64, with weights clipped to ±1.98 as bullet's AdamW does")
    })?;
    Ok(network)
}

fn sizes(len: usize, output_buckets: Option<usize>) -> Result<(usize, usize)> {
    let widths = (WIDTH_MULTIPLE..=MAX_SIMPLE_WIDTH).step_by(WIDTH_MULTIPLE);
    let fitting: Vec<_> = widths
        .flat_map(|width| (1..=MAX_OUTPUT_BUCKETS).map(move |buckets| (width, buckets)))
        .filter(|&(width, buckets)| {
            [file_len(width, buckets), weights(width, buckets) * size_of::<i16>()].contains(&len)
                && output_buckets.is_none_or(|given| given == buckets)
        })
        .collect();
    match fitting[..] {
        [only] => Ok(only),
        [] => bail!(
            "its length is that of no network 768 → H×2 → {}\n  bullet's quantised.bin is read for H a multiple of \
             {WIDTH_MULTIPLE} up to {MAX_SIMPLE_WIDTH}, up to {MAX_OUTPUT_BUCKETS} output buckets, and no king buckets",
            output_buckets.map_or("B".to_owned(), |given| given.to_string())
        ),
        _ => {
            let shapes: Vec<_> =
                fitting.iter().map(|(width, buckets)| format!("768 → {width}×2 → {buckets}")).collect();
            bail!("its length fits {}\n  say which with --output-buckets", shapes.join(" and "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_is_the_same_unpadded_or_with_its_output_weights_unit_by_unit() {
        // For each side, the first unit counts the own pieces and the second the enemy's.
        let (width, buckets) = (WIDTH_MULTIPLE, 4);
        let mut values = vec![0i16; weights(width, buckets)];
        for input in 0..INPUTS {
            values[input * width + input / (ROLES * SQUARES)] = [3, 9, 9, 15, 27, 0][input / SQUARES % ROLES];
        }
        values[INPUTS * width..][..2].fill(130);
        let read_with = |place: &dyn Fn(usize, usize) -> usize| {
            let mut values = values.clone();
            for bucket in 0..buckets {
                for (unit, weight) in [(0, 100), (1, -100), (width, -100), (width + 1, 100)] {
                    values[(INPUTS + 1) * width + place(unit, bucket)] = weight;
                }
            }
            let unpadded: Vec<u8> = values.into_iter().flat_map(i16::to_le_bytes).collect();
            read(&unpadded, None).unwrap()
        };
        let by_bucket = read_with(&|unit, bucket| bucket * 2 * width + unit);
        let by_unit = read_with(&|unit, bucket| unit * buckets + bucket);
        assert!(by_bucket.to_bytes() == by_unit.to_bytes());
        assert!(read(&write(&by_unit).unwrap(), Some(buckets)).unwrap().to_bytes() == by_unit.to_bytes());
        assert_eq!(NetworkTrial::of(&by_unit).objection(), None);
    }

    #[test]
    fn every_length_gives_its_shape_or_names_the_flag_that_settles_it() {
        for width in (WIDTH_MULTIPLE..=MAX_SIMPLE_WIDTH).step_by(WIDTH_MULTIPLE) {
            for buckets in 1..=MAX_OUTPUT_BUCKETS {
                let len = file_len(width, buckets);
                assert_eq!(sizes(len, Some(buckets)).unwrap(), (width, buckets));
                match sizes(len, None) {
                    Ok(found) => assert_eq!(found, (width, buckets)),
                    Err(error) => assert!(error.to_string().contains("--output-buckets"), "{error}"),
                }
                assert!(sizes(len - 2, None).is_err());
            }
        }
    }
}
