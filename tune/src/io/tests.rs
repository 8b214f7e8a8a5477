use std::io::{Cursor, Write};

use anyhow::Result;
use zip::write::SimpleFileOptions;

use super::*;

const CLEAN: &str = "one é\n\nthree\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<String> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(file.path(), bytes)?;
    read_text(file.path())
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    format!("{:#}", read(bytes).unwrap_err())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn every_encoding_and_line_end_gives_the_same_text() {
    let marked = format!("\u{feff}{CLEAN}");
    let savings: [Vec<u8>; 8] = [
        marked.clone().into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace(' ', "\u{a0}").into(),
        CLEAN.trim_end().into(),
        format!("{CLEAN}\x1a").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for saving in savings {
        assert_eq!(read(&saving).unwrap(), CLEAN, "{saving:?}");
    }
}

#[test]
fn archives_are_recognised_by_content() {
    let clean = CLEAN.as_bytes();
    let packed = [
        zstd(clean),
        [zstd(&clean[..3]), zstd(&clean[3..])].concat(),
        [gzip(&clean[..3]), gzip(&clean[3..])].concat(),
        zip(&[("README.md", b"hello"), ("__MACOSX/._a", b"junk"), ("a", clean)]),
        zip(&[("a.zst", &zstd(clean))]),
    ];
    for bytes in packed {
        assert_eq!(read(bytes).unwrap(), CLEAN);
    }
    assert!(refusal(zip(&[("a", clean), ("b", clean)])).contains("holds several files"));
    assert!(refusal(b"\xfd7zXZ\0more").contains("packed with xz"));
}

#[test]
fn a_truncated_archive_is_an_error_wherever_it_is_cut() {
    let text: String = (0..2000).map(|number| format!("{number}\n")).collect();
    for bytes in [zstd(text.as_bytes()), gzip(text.as_bytes()), zip(&[("a", text.as_bytes())])] {
        for length in [12, bytes.len() / 2, bytes.len() - 1] {
            let message = refusal(&bytes[..length]);
            assert!(message.contains("truncated"), "{message}");
        }
    }
}

#[test]
fn line_numbers_survive_block_boundaries() {
    // Three bytes a line, so that some block ends between CR and LF.
    let mut text = Source::from_bytes("x", "a\r\n".repeat(300_000)).unwrap().into_text().unwrap();
    let mut expected = 1..;
    while let Some(block) = text.next_block().unwrap() {
        assert!(block.lines().all(|line| line == (expected.next().unwrap(), "a")));
    }
    assert_eq!(expected.next(), Some(300_001));
}

#[test]
fn an_endless_line_and_binary_bytes_are_refused() {
    let endless = Source::new("endless", std::io::repeat(b'x'));
    let error = endless.into_text().unwrap().next_block().err().unwrap();
    assert!(error.to_string().starts_with("endless, line 1: the line is longer than the limit"));
    assert!(refusal(b"some text\nmore\0\n").contains("line 2: this is not text"));
}

#[test]
fn parallel_work_keeps_its_order_even_inside_a_pool_of_one() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (mut numbers, mut doubled) = (0..100, Vec::new());
        let collect = |number| {
            doubled.push(number);
            Ok(())
        };
        pool.install(|| map_in_order(|| Ok(numbers.next()), |number| Ok(2 * number), collect)).unwrap();
        assert_eq!(doubled, (0..200).step_by(2).collect::<Vec<_>>());
    }
}
