//! Seeded mutation of sound files. Whatever is accepted must be in range; nothing may panic.
//! `TUNE_FUZZ_CASES` raises the number of cases.

use proptest::prelude::*;
use proptest::sample::Index;

use super::round_trip::written;
use super::*;
use crate::formats::output::OutputFormat;
use crate::formats::record::DECIDED_SCORE;

const FEN: &str = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 21";
const SPLINTERS: [&str; 44] = [
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    ";",
    ",",
    "|",
    "\t",
    " ",
    "\n",
    "\n\n",
    "/",
    "-",
    "=",
    "#",
    ".",
    "$",
    "\\",
    "é",
    "“",
    "½",
    "♘",
    "…",
    "\u{feff}",
    "0",
    "1",
    "9999999999999999999999",
    "1e999",
    "-2147483648",
    "nan",
    "%",
    "c9",
    "ce ",
    "1-0",
    "K",
    "p",
    "b",
    "--",
    "O-O",
    "[FEN \"",
];

fn cases(usual: u32) -> Config {
    seeded(std::env::var("TUNE_FUZZ_CASES").map_or(usual, |cases| cases.parse().unwrap()))
}

fn mutated(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let splinter = prop::sample::select(&SPLINTERS[..]).prop_map(|text| text.as_bytes().to_vec());
    let insertion = prop_oneof![3 => splinter, 2 => prop::collection::vec(any::<u8>(), 0..2)];
    let edits = prop::collection::vec(
        (any::<Index>(), prop_oneof![4 => 0..2usize, 1 => 0..40usize], insertion),
        1..6,
    );
    (prop::sample::select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..(at + removed).min(bytes.len()), inserted);
        }
        bytes
    })
}

fn texts(samples: &[&str]) -> Vec<Vec<u8>> {
    samples.iter().map(|sample| sample.replace("{fen}", FEN).into_bytes()).collect()
}

fn survives(bytes: &[u8]) {
    let options = ReadOptions {
        tolerance: Tolerance::SkipBad,
        tactical: Some(Tactical::Keep),
        ..ReadOptions::default()
    };
    let Ok((read, summary)) = read_with(bytes, &options) else { return };
    assert_eq!(summary.kept(), read.len() as u64);
    assert!(summary.warnings().iter().all(|warning| warning.contains("file")));
    for Record { position, result, score, played, .. } in read {
        assert!(result.is_some() || score.is_some());
        assert!(result.is_none_or(|result| (0.0..=1.0).contains(&result)));
        assert!(score.is_none_or(|score| score.abs() < DECIDED_SCORE));
        assert!(played.is_none_or(|mv| position.legal_moves().contains(&mv)));
        assert_eq!(Position::from_fen(&position.fen()).unwrap().key(), position.key());
    }
}

proptest! {
    #![proptest_config(cases(5000))]

    #[test]
    fn fens(bytes in mutated(texts(&["{fen}", "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR b HFhf - hmvc 2; bm e5 e6;"]))) {
        let text = String::from_utf8_lossy(&bytes);
        let from_epd = epd::parse(&text).ok().flatten().map(|epd| epd.position);
        for position in Position::from_fen(&text).into_iter().chain(from_epd) {
            prop_assert_eq!(Position::from_fen(&position.fen()), Ok(position));
            for mv in position.legal_moves() {
                prop_assert!(Position::from_fen(&position.play(mv).fen()).is_ok());
            }
        }
    }

    #[test]
    fn labelled_lines(bytes in mutated(texts(&[
        "{fen} c9 \"1/2-1/2\"; ce 31; id \"game-00000000000000ff\"; sm e4;",
        "[0.5] {fen}\nNew Game:\n{fen} |White\n{fen} pgn=0.5",
        "{fen} | -31 | 0.5\n{fen} | #3 | 1",
        "a,\"fen\",Score,result,move\n1,\"{fen}\",0.31,1-0,b8=Q\n2,{fen},,-1,e1g1",
        "fen result\n{fen} 0,5",
        "fen {fen}\nmove e5d6\nscore 5\nply 3\nresult 1\ne\n",
        r#"{"fen":"{fen}","evals":[{"pvs":[{"cp":69,"line":"b7b8q"}],"knodes":4,"depth":46}]}"#,
    ]))) {
        survives(&bytes);
    }

    #[test]
    fn games(bytes in mutated(texts(&[
        "[Event \"a\"]\n[FEN \"{fen}\"]\n[Result \"1-0\"]\n\n21. exd6 {+0.3/4 1s} O-O (21... Kd8 $2) 22. bxa8=Q!? {[%eval 9]} 1-0\n",
        "1. e4 {wv=0.1} e5 {[%eval -34,6]} 2. nf3 {27/5 4ms} b8c6 ; note\n3. bb5 1/2-1/2\n1. d4 0-1",
    ]))) {
        survives(&bytes);
    }

    #[test]
    fn binary_records(bytes in mutated(vec![
        super::binary::binpack(&super::binary::random_games(1)[60..]),
        written(OutputFormat::Bulletformat, &super::binary::random_games(1)[..3]),
        written(OutputFormat::Marlinformat, &super::binary::random_games(1)[..3]),
        written(OutputFormat::Viriformat, &super::binary::random_games(2)[100..140]),
    ])) {
        survives(&bytes);
    }
}
