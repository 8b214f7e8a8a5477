//! Archives with several members, and archives that never end.

use std::io::{Cursor, Write};

use crate::support::Sandbox;

const POSITION: &str = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 1 c9 \"1-0\";\n";

fn header(kind: tar::EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_path("member").unwrap();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

#[test]
fn members_are_judged_by_content() {
    let sandbox = Sandbox::new();
    let about = format!("Positions from my games.\nEach line is like\n{POSITION}Have fun with them.\n");
    let members =
        [("about.txt", about), ("readme_positions.epd", POSITION.repeat(3)), ("logo", "\0\0PNG".into())];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    sandbox.write("set.zip", zip.finish().unwrap().into_inner());
    let output = sandbox.ok("data check set.zip --json");
    assert_eq!(output.says(&["passed over set.zip/about.txt", "passed over set.zip/logo"]).json()["kept"], 3);
}

#[test]
fn every_member_of_an_openbench_archive_counts() {
    let sandbox = Sandbox::new();
    let mut tar = tar::Builder::new(Vec::new());
    for (white, black, result) in [("dev", "base", "1-0"), ("base", "dev", "0-1"), ("dev", "base", "1/2-1/2")]
    {
        let mut packer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        write!(packer, "[White \"{white}\"]\n[Black \"{black}\"]\n\ne4 {{+0.31/14}} e5 {{unknown}} {result}")
            .unwrap();
        let bytes = packer.finish().unwrap();
        tar.append(&header(tar::EntryType::Regular, bytes.len() as u64), &bytes[..]).unwrap();
    }
    sandbox.write("games.pgn.tar", tar.into_inner().unwrap());
    let found = sandbox.json("stats games.pgn.tar");
    assert_eq!(["wins", "draws", "losses"].map(|key| &found[key]), [2, 1, 0]);
    assert_eq!(sandbox.json("data extract games.pgn.tar --out quiet.epd.bz2")["games"], 3);
    assert_eq!(sandbox.json("data check quiet.epd.bz2")["with_score"], 3);
}

/// Pipes `start`, then `again` for ever, to a `tune` that may take 200 MB.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_refused_early(start: &[u8], again: &[u8], cause: &str) {
    use std::process::{Command, Stdio};

    const MOST_BYTES: usize = 128 << 20;
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -d 200000 && exec \"$0\" data check - --threads 2",
        env!("CARGO_BIN_EXE_tune"),
    ]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, again) = (child.stdin.take().unwrap(), again.repeat((1 << 16) / again.len() + 1));
    let parts = std::iter::once(start).chain(std::iter::repeat_n(&again[..], MOST_BYTES / again.len()));
    let was_cut_off = parts.map(|part| pipe.write_all(part)).any(|written| written.is_err());
    drop(pipe);
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(was_cut_off && output.status.code() == Some(1) && message.contains(cause), "{message}");
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_or_oversized_archive_is_refused_early_in_little_memory() {
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let comments = format!("#{}\n", "-".repeat(4000)).repeat(2000);
    assert_refused_early(&zstd(POSITION.as_bytes()), &zstd(comments.as_bytes()), "250 times its size");
    assert_refused_early(&[], &zstd(&vec![0; 1 << 20]), "longer than the limit");
    assert_refused_early(&[], &zstd(b""), "empty streams");
    assert_refused_early(&zstd(POSITION.as_bytes()), &[0], "zeros follow the data");

    let long_name = header(tar::EntryType::GNULongName, 1 << 40);
    assert_refused_early(long_name.as_bytes(), b"n", "between two files");
    assert_refused_early(header(tar::EntryType::Regular, 1 << 40).as_bytes(), b"x", "longer than the limit");
    assert_refused_early(&[], header(tar::EntryType::Directory, 0).as_bytes(), "200000 files");
}
