use std::io::{Cursor, Write};

use anyhow::Result;
use rand::Rng;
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

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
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
    let savings: [Vec<u8>; 9] = [
        marked.clone().into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace(' ', "\u{a0}").into(),
        CLEAN.replace('\n', "\0\n").into(),
        CLEAN.trim_end().into(),
        format!("{CLEAN}\x1a").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for saving in savings {
        assert_eq!(read(&saving).unwrap(), CLEAN, "{saving:?}");
    }
}

/// As `zstd --long` writes a stream whose length it does not know.
fn with_window(bytes: &[u8], log: u8) -> Vec<u8> {
    let mut frame = zstd(bytes);
    assert_eq!(frame[4] & 0x20, 0, "the header has a window");
    frame[5] = (log - 10) << 3;
    frame
}

#[test]
fn archives_are_recognised_by_content() {
    let clean = CLEAN.as_bytes();
    let packed = [
        zstd(clean),
        [zstd(&clean[..3]), zstd(&clean[3..])].concat(),
        [gzip(&clean[..3]), gzip(&clean[3..])].concat(),
        zip(&[("README.md", b"hello"), ("__MACOSX/._a", b"\0\x05\x16\x07junk"), ("a", clean)]),
        zip(&[("a.zst", &zstd(clean))]),
        [bzip2(&clean[..3]), bzip2(b""), bzip2(&clean[3..])].concat(),
        gzip(&tar(&[("LICENSE", b"free"), (&"long".repeat(40), &bzip2(clean))])),
        zip(&[("readme_positions.epd", clean)]),
        [gzip(&clean[..3]), vec![0; 700], gzip(&clean[3..]), vec![0; 512]].concat(),
        [zstd(clean), vec![0; 3]].concat(),
        [bzip2(clean), vec![0; 9000]].concat(),
        with_window(clean, 31),
    ];
    for bytes in packed {
        assert_eq!(read(bytes).unwrap(), CLEAN);
    }
    assert!(refusal(zip(&[("a", clean), ("b", clean)])).contains("holds several files"));
    assert!(refusal(with_window(clean, 32)).contains("window does not fit in memory"));
    assert!(refusal([gzip(clean), b"and then some text".into()].concat()).contains("damaged"));
    assert!(refusal(b"\xfd7zXZ\0more").contains("packed with xz"));
}

#[test]
fn a_truncated_archive_is_an_error_wherever_it_is_cut() {
    let text: String = (0..2000).map(|number| format!("{number}\n")).collect();
    for bytes in
        [zstd(text.as_bytes()), bzip2(text.as_bytes()), gzip(text.as_bytes()), zip(&[("a", text.as_bytes())])]
    {
        for length in [12, bytes.len() / 2, bytes.len() - 1] {
            let message = refusal(&bytes[..length]);
            assert!(message.contains("truncated"), "{message}");
        }
    }
    assert!(refusal(&tar(&[("a", text.as_bytes())])[..3000]).contains("the tar archive is truncated"));
}

#[test]
fn mangled_archives_are_refused_by_name_or_read() {
    let clean = CLEAN.as_bytes();
    let samples = [
        tar(&[("a", &bzip2(clean))]),
        bzip2(clean),
        gzip(&tar(&[("a", clean)])),
        zip(&[("a", &zstd(clean))]),
    ];
    for case in 0..2000 {
        let mut random = seeds::stream(seeds::FIXED, case);
        let mut bytes = samples[case as usize % samples.len()].clone();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len().min(600));
            bytes[at] = random.random();
        }
        if let Err(error) = read(&bytes) {
            assert!(error.to_string().contains(".tmp"), "case {case}: {error:#}");
        }
    }
}

#[test]
fn nesting_and_empty_streams_have_limits() {
    let nested = |layers| (0..layers).fold(CLEAN.into(), |inner: Vec<u8>, _| zip(&[("a", &inner)]));
    assert_eq!(read(nested(4)).unwrap(), CLEAN);
    assert!(refusal(nested(5)).contains("packed more than 4 times over"));
    assert!(refusal(gzip(b"").repeat(2000)).contains("empty streams"));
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
    assert!(refusal(b"some text\nmo\0re\n").contains("line 2: this is not text"));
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
