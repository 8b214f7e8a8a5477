use temper_engine::internal::nnue::Accumulators;
use temper_params::network::{Network, Shape};

use super::*;
use crate::formats::plain_positions;

#[test]
fn the_layout_of_one_of_tempers_networks_gives_tempers_evals() {
    let bucketed = Shape::mirrored(std::array::from_fn(|square| (square % 5) as u8), 32, 4);
    for shape in [bucketed, Shape::simple(64, 8)] {
        let layout = Layout::of(&shape).unwrap();
        let network = Network { shape, ..layout.random_network() };
        let read = layout.read(&layout.write(&network, None).unwrap()).unwrap();
        let mut temper = Accumulators::new(network.into());
        for plain in plain_positions::all() {
            let ours = layout.evaluate(&read, &Board::of(&plain.position));
            assert!((ours - f64::from(temper.evaluate(&plain.position, 0))).abs() < 1.1, "{shape}");
        }
    }
}

#[test]
fn a_file_is_written_back_byte_for_byte_with_its_header_and_padding() {
    let layout = Layout {
        width: 16,
        king_buckets: (0..64).map(|square| square % 3).collect(),
        output_buckets: 3,
        input_order: InputOrder::ByRole,
        first_square: FirstSquare::A8,
        output_order: OutputOrder::ByUnit,
        header_bytes: 5,
        ..Layout::default()
    };
    for len in layout.file_lens() {
        let bytes: Vec<u8> = (0..len).map(|at| (at * at % 251) as u8).collect();
        let mut blanked = bytes.clone();
        blanked[5..layout.file_lens()[0]].fill(0);
        assert!(layout.write(&layout.read(&bytes).unwrap(), Some(&blanked)).unwrap() == bytes);
    }
    assert!(layout.read(&[0; 100]).err().unwrap().to_string().contains("it has 100 bytes"));
}

#[test]
fn a_layout_is_described_by_the_keys_that_differ_from_bullets() {
    let layout = Layout { width: 512, activation: Activation::Crelu, ..Layout::default() };
    let text = layout.to_toml().unwrap();
    assert_eq!(text.lines().count(), 2, "{text}");
    assert_eq!(toml::from_str::<Layout>(&text).unwrap(), layout);
}
