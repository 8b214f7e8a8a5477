//! bullet's `quantised.bin`, for its plain network. It has no header, so its length must give its shape.

use anyhow::{Result, anyhow, bail};
use temper_params::network::{LANES, MAX_OUTPUT_BUCKETS, MAX_SIMPLE_WIDTH, Network, Shape};

use super::layout::{Layout, OutputOrder};
use super::trial::NetworkTrial;

fn plain(width: usize, output_buckets: usize) -> Layout {
    Layout { width, output_buckets, ..Layout::default() }
}

pub fn max_bytes() -> usize {
    plain(MAX_SIMPLE_WIDTH, MAX_OUTPUT_BUCKETS).file_lens()[1]
}

/// The layouts without king buckets whose file has this length.
pub fn layouts_of_len(len: usize) -> impl Iterator<Item = Layout> {
    let widths = (LANES..=MAX_SIMPLE_WIDTH).step_by(LANES);
    let all = widths.flat_map(|width| (1..=MAX_OUTPUT_BUCKETS).map(move |buckets| plain(width, buckets)));
    all.filter(move |layout| layout.file_lens().contains(&len))
}

/// bullet writes the output weights unit by unit, unless it is told to transpose them, when they go bucket by bucket.
/// The file does not say which, so the order that evaluates plain positions better is taken.
pub fn read(bytes: &[u8], output_buckets: Option<usize>) -> Result<Network> {
    let layout = only_layout(bytes.len(), output_buckets)?;
    log::info!("The file holds a network 768 → {}×2 → {}", layout.width, layout.output_buckets);
    let by_bucket = playable(&layout, bytes)?;
    match playable(&Layout { output_order: OutputOrder::ByUnit, ..layout }, bytes) {
        Ok(by_unit) if NetworkTrial::of(&by_unit).agreement > NetworkTrial::of(&by_bucket).agreement => {
            log::info!("note: the output weights are read unit by unit, as plain positions show them to be");
            Ok(by_unit)
        }
        _ => Ok(by_bucket),
    }
}

fn playable(layout: &Layout, bytes: &[u8]) -> Result<Network> {
    let shape = Shape::simple(layout.shape().width, layout.output_buckets);
    let network = Network { shape, ..layout.read(bytes)? };
    network.check_weights().map_err(|cause| {
        anyhow!("{cause}\n  it must be quantised by 255 and 64, with weights clipped to ±1.98 as bullet's AdamW does")
    })?;
    Ok(network)
}

fn only_layout(len: usize, output_buckets: Option<usize>) -> Result<Layout> {
    let has_buckets = |layout: &Layout| output_buckets.is_none_or(|given| given == layout.output_buckets);
    let fitting: Vec<_> = layouts_of_len(len).filter(has_buckets).collect();
    match &fitting[..] {
        [only] => Ok(only.clone()),
        [] => bail!(
            "its length is that of no network 768 → H×2 → {}\n  bullet's quantised.bin is read for H a multiple of \
             {LANES} up to {MAX_SIMPLE_WIDTH}, up to {MAX_OUTPUT_BUCKETS} output buckets, and no king buckets",
            output_buckets.map_or("B".to_owned(), |given| given.to_string())
        ),
        _ => {
            let shapes: Vec<_> =
                fitting.iter().map(|it| format!("768 → {}×2 → {}", it.width, it.output_buckets)).collect();
            bail!("its length fits {}\n  say which with --output-buckets", shapes.join(" and "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::networks::layout::{INPUTS, SQUARES};

    const ROLES: usize = 6;

    #[test]
    fn a_network_is_the_same_unpadded_or_with_its_output_weights_unit_by_unit() {
        // For each side, the first unit counts the own pieces and the second the enemy's.
        let (width, buckets) = (LANES, 4);
        let mut values = vec![0i16; plain(width, buckets).weight_count()];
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
        let written = Layout::of(&by_unit.shape).unwrap().write(&by_unit, None).unwrap();
        assert!(read(&written, Some(buckets)).unwrap().to_bytes() == by_unit.to_bytes());
        assert_eq!(NetworkTrial::of(&by_unit).objection(), None);
    }

    #[test]
    fn every_length_gives_its_shape_or_names_the_flag_that_settles_it() {
        for width in (LANES..=MAX_SIMPLE_WIDTH).step_by(LANES) {
            for buckets in 1..=MAX_OUTPUT_BUCKETS {
                let layout = plain(width, buckets);
                let [_, len] = layout.file_lens();
                assert_eq!(only_layout(len, Some(buckets)).unwrap(), layout);
                match only_layout(len, None) {
                    Ok(found) => assert_eq!(found, layout),
                    Err(error) => assert!(error.to_string().contains("--output-buckets"), "{error}"),
                }
                assert!(only_layout(len - 2, None).is_err());
            }
        }
    }
}
