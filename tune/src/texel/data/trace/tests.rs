use rand::Rng;
use rand::seq::IndexedRandom;

use anyhow::Result;

use super::{Loaded, Reader};
use crate::formats::Tolerance;
use crate::io::Source;
use crate::io::seeds;
use crate::texel::data::evals::evals;
use crate::texel::fit::fit;
use crate::texel::model::loss::logistic;
use crate::texel::options::Options;

const SAMPLE: &str = "# trace 1
# weight passer[2] 10 20 / 30 40
# weight tempo 8
1 0.5 0.5 2 passer[0]:1 tempo:1 game=a eval=30 score=44 fen=\"4k3/8/8/8/8/8/4P3/4K3 w - - 0 1\"
0.5 1 0 0 passer[1]:-2 tempo:-1 game=b eval=-48
0 0.25 0.75 -1.5 passer[1]:-0.5 game=c eval=-19
";

fn load(text: &[u8], tolerance: Tolerance) -> Result<Loaded> {
    let mut reader = Reader::default();
    reader.read(Source::from_bytes("t", text)?.into_text()?, &|| None, false, tolerance)?;
    reader.finish(None, &Options::default())
}

fn labels_and_evals(text: &str) -> Vec<(f64, f64)> {
    let Loaded { data, model, .. } = load(text.as_bytes(), Tolerance::Strict).unwrap();
    let evals = evals(&data, &model, &model.values());
    data.rows_with(&evals).map(|(chunk, row, eval)| (chunk.label(row), eval)).collect()
}

#[test]
fn every_spelling_reads_alike() {
    let expected = [(1.0, 30.0), (0.5, -48.0), (0.0, -19.0)];
    for text in [
        SAMPLE.to_owned(),
        SAMPLE.replace('.', ",").replace('\n', " \r\n\r\n").replace(" tempo", "\ttempo"),
        format!("\u{feff}My engine 1.0 by me\n{}", SAMPLE.trim_end()),
        SAMPLE
            .replace("\n1 ", "\n# weight of evidence\n1-0 ")
            .replace("\n0.5 ", "\n1/2-1/2 ")
            .replace("-48", "-48 # odd"),
        SAMPLE.replace("passer[1]:-2", "passer[1]:+1 tempo:0 passer[1]:-3").replace("10 20", "10, 20,"),
        SAMPLE.replace("10 20 / 30 40", "S(10,30), make_score( 20, 40)"),
        SAMPLE.replace("passer", "pst[3]").replace("trace", "Trace").replace("eval", "EVAL"),
    ] {
        assert_eq!(labels_and_evals(&text), expected, "{text}");
        // The second time, each word is known by sight.
        let again = text.split_once("# weight").unwrap().1;
        assert_eq!(labels_and_evals(&format!("{text}\n# weight{again}")), expected.repeat(2), "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (old, new, message) in [
        ("# trace 1\n", "", "t is not a trace"),
        ("trace 1", "trace 2", "line 1: the trace has version 2"),
        ("10 20 /", "10 /", "line 2: passer has size 2, but a list of 1"),
        ("10 20 / 30 40", "S(10,30)", "line 2: passer has size 2, but a list of 1"),
        ("10 20 / 30 40", "PASSERS", "line 2: the value is \"PASSERS\""),
        ("tempo 8", "tempo 8\n# bounds tempo 9 20", "line 4: tempo is 8, which is outside"),
        (
            "tempo 8",
            "tempo 8\n# bounds pasesr 0 1",
            "line 4: no parameter matches \"pasesr\"; the nearest name is passer",
        ),
        ("tempo 8", "tempo 8\n# centre passer tempo", "line 4: tempo cannot take the mean"),
        ("tempo 8", "tempo 8\n# weight tempo 9", "line 4: tempo was declared with other values"),
        ("\n0.5 1", "\n2-0 1", "line 5: the label \"2-0\" is not a result"),
        ("0.5 1 0 0", "0.5 1 0", "line 5: OFFSET is \"passer[1]:-2\", not a number"),
        ("tempo:-1", "tempo:nan", "line 5: the count of \"tempo\" is \"nan\""),
        ("tempo:-1", "tempo", "line 5: \"tempo\" is neither"),
        ("tempo:-1", "tempo[0]:-1", "line 5: tempo is both an array and a single weight"),
        ("tempo:-1", "<b>:1", "line 5: \"<b>\" is not a name"),
        ("tempo:-1", "a[99999999999]:1", "above the limit"),
        ("passer[1]:-2", "passer[2]:-2", "line 5: passer[2] lies outside passer"),
        ("game=b", "gmae=b", "line 5: \"gmae=b\" is not a known field"),
        ("eval=-48", "eval=48", "from White's side"),
        (
            " tempo:1",
            "",
            "line 4: the engine's eval is 30, but the trace adds up to 22.0\n  the position: 4k3/8/8/8/8/8/4P3/4K3 w",
        ),
    ] {
        let error = load(SAMPLE.replace(old, new).as_bytes(), Tolerance::OnePercent)
            .err()
            .expect(message)
            .to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_untapered_weight_counts_in_full_whatever_the_shares() {
    let text = format!("{SAMPLE}1 0.25 0.25 0 passer[0]:2 tempo:1 eval=28\n1 0 0 0 tempo:-1 eval=-8\n");
    let evals: Vec<_> = labels_and_evals(&text).into_iter().map(|row| row.1).collect();
    assert_eq!(evals, [30.0, -48.0, -19.0, 28.0, -8.0]);
}

#[test]
fn declared_bounds_hold_and_a_declared_table_is_centred() {
    let mut random = seeds::stream(1, 0);
    let line = |game| {
        let (square, count, other) =
            (random.random_range(0..2), random.random_range(-2..=2), random.random_range(-2..=2));
        let label = logistic(f64::from([90, 110][square] * count + 50 * other) / 200.0);
        format!("{label} 1 0 0 pawn:{count} squares[{square}]:{count} other:{other} game={game}\n")
    };
    let text =
        "# trace 1\n# weight pawn 0\n# weight squares[2] 70 70\n# weight other 0\n# centre squares pawn\n"
            .to_owned()
            + &(0..300).map(line).collect::<String>();
    let fitted = |text: &str| {
        let Loaded { mut data, model, .. } = load(text.as_bytes(), Tolerance::Strict).unwrap();
        fit(&mut data, &model, &Options { ridge: Some(0.0), scale: Some(200.0), ..Options::default() })
            .unwrap()
            .rounded
    };
    assert_eq!(fitted(&text), [100.0, -10.0, 10.0, 50.0]);
    assert_eq!(fitted(&format!("{text}# bounds oth* -5 20"))[3], 20.0);
}

#[test]
fn a_skipped_line_leaves_no_weight_behind() {
    let text = format!("{SAMPLE}1 1 0 0 ghost:1 <b>:1\n1 1 0 0 real:1\n");
    let Loaded { data, model, .. } = load(text.as_bytes(), Tolerance::SkipBad).unwrap();
    assert_eq!(model.terms.iter().map(|term| &term.name).collect::<Vec<_>>(), ["passer", "tempo", "real"]);
    assert_eq!(data.positions(), 4);
}

#[test]
fn twins_are_undetermined_whatever_their_ratio_and_the_ridge() {
    for ratio in [1, -2, 10] {
        let mut random = seeds::stream(1, 0);
        let line = |game| {
            let (twin, other) = (random.random_range(-4..=4), random.random_range(-4..=4));
            let result = u8::from(random.random_bool(0.5 + f64::from(twin + other) / 20.0));
            format!("{result} 1 0 0 left:{twin} right:{} other:{other} game={game}\n", ratio * twin)
        };
        let text = "# trace 1\n# weight left 5\n# weight right 5\n# weight other 30\n".to_owned()
            + &(0..500).map(line).collect::<String>();
        for ridge in [None, Some(0.0), Some(1.0), Some(1e6)] {
            let Loaded { mut data, model, .. } = load(text.as_bytes(), Tolerance::Strict).unwrap();
            let fitted = fit(&mut data, &model, &Options { ridge, ..Options::default() }).unwrap();
            assert_eq!(fitted.undetermined, [0, 1], "{ratio} {ridge:?}");
        }
    }
}

#[test]
fn a_mangled_trace_is_refused_or_fits_to_finite_weights() {
    let scraps: Vec<_> = "[ ] [0] : = \" # / - . , 9 0 e9 e-40 inf é \n \t \0 weight 1000000"
        .split(' ')
        .chain([" ", ""])
        .collect();
    let (mut fitted, mut refused) = (0, 0);
    for seed in 0..1500 {
        let mut random = seeds::stream(seed, 0);
        let mut text =
            if seed % 2 == 0 { SAMPLE.to_owned() } else { SAMPLE.replace("eval=", "score=") }.into_bytes();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..text.len());
            let end = (at + random.random_range(0..3)).min(text.len());
            text.splice(at..end, scraps.choose(&mut random).unwrap().bytes());
        }
        let Ok(Loaded { mut data, model, .. }) = load(&text, Tolerance::SkipBad) else {
            refused += 1;
            continue;
        };
        let fit = fit(&mut data, &model, &Options { ridge: Some(0.0), ..Options::default() }).unwrap();
        assert!(
            fit.rounded.iter().chain([&fit.losses[2].train_loss]).all(|value| value.is_finite()),
            "seed {seed}"
        );
        fitted += 1;
    }
    assert!(fitted > 100 && refused > 100, "{fitted} fitted, {refused} refused");
}
