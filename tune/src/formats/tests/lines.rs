use super::*;

const FEN: &str = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 1";

/// Fills a template for each of some random records.
fn spelt(header: &str, template: &str, records: &[Record]) -> String {
    let line = |(index, record): (usize, &Record)| {
        let (fen, mover) = (record.position.fen(), record.position.side_to_move());
        let (result, score) = (record.result.unwrap(), record.score.unwrap());
        let pick = |words: [&str; 3]| words[(2.0 * result) as usize].to_owned();
        let fields: Vec<&str> = fen.split(' ').collect();
        let values = [
            ("{fen4}", fields[..4].join(" ")),
            ("{fen5}", fields[..5].join(" ")),
            ("{fen,}", fields.join(",")),
            ("{fen\t}", fields.join("\t")),
            ("{fen  }", fields.join("  ")),
            ("{1-0}", pick(["0-1", "1/2-1/2", "1-0"])),
            ("{1–0}", pick(["0–1", "½–½", "1–0"])),
            ("{1.0}", pick(["0.0", "0.5", "1.0"])),
            ("{1,0}", pick(["0,0", "0,5", "1,0"])),
            ("{1}", pick(["0", "0.5", "1"])),
            ("{-1}", pick(["-1", "0", "1"])),
            ("{word}", pick(["Black", "Draw", "White"])),
            ("{WORD}", pick(["BLACK", "DRAW", "WHITE"])),
            ("{mover-1}", (2.0 * Side::Mover.white_result(result, mover) - 1.0).to_string()),
            ("{cp}", score.to_string()),
            ("{ce}", Side::Mover.white_score(score, mover).to_string()),
            ("{sf}", (f64::from(Side::Mover.white_score(score, mover)) * 2.08).round().to_string()),
            ("{pawns}", format!("{:+.2}", f64::from(score) / 100.0)),
            ("{pawns,}", format!("{:.2}", f64::from(score) / 100.0).replace('.', ",")),
            ("{move}", record.played.unwrap().text(true)),
            ("{row}", index.to_string()),
            ("{fen}", fen.clone()),
        ];
        values.iter().fold(template.to_owned(), |line, (name, value)| line.replace(name, value)) + "\n"
    };
    header.to_owned() + &records.iter().enumerate().map(line).collect::<String>()
}

#[test]
fn every_spelling_gives_the_same_records() {
    let results_only = [
        ("", "{fen4} c9 \"{1-0}\";"),
        ("", "{fen}\tC9\t“{1–0}”"),
        ("", "\"{fen4} c9 \"\"{1-0}\"\";\","),
        ("", "{fen4} bm {move}; id \"a; c9 b\"; c2 \"{1.0}00\";"),
        ("", "{fen4} c0 Smith-Jones Paris 1951; c1 {1-0};"),
        ("", "{fen} [{1.0}]"),
        ("# a comment\n\n", "  {fen  }  [{1,0}]  # another"),
        ("My positions\n25/12/2020\n", "{fen5} [{1-0}]"),
        ("", "[{1.0}] {fen}"),
        ("", "{1-0} {fen4}"),
        ("", "{1},{fen}"),
        ("", "{fen4} {1}"),
        ("", "{fen4} {1,0}"),
        ("", "{fen};{1-0}"),
        ("", "{fen4};{1,0};"),
        ("New Game:\n", "{fen} |{word}"),
        ("", "{fen}|{WORD}"),
        ("", "{fen} pgn={1.0}"),
        ("", "{fen},{1,0}"),
        ("fen,result\n", "{fen},{1,0}"),
        ("", "{fen4}\t{1}"),
        ("", "{row},\"{fen}\",{-1}"),
        ("", "{fen,},{1}"),
        ("", "{fen\t}\t{1-0}"),
        ("fen,score\n", "{fen},{1-0}"),
        ("Stellung;Ergebnis\n", "{fen};{1,0}"),
    ];
    let with_scores = [
        ("", "{fen} c9 \"{1-0}\"; ce {ce};"),
        ("", "{fen4} ce {ce} c9 {1-0}"),
        ("", "{fen} [{1.0}] {cp}"),
        ("", "{fen} [{1.0}] {pawns}"),
        ("", "{fen} {1-0} {cp}"),
        ("", "{fen} | {cp} | {1.0}"),
        ("", "{fen4}|{cp}|{1}"),
        ("", "{fen} | {pawns,} | {1,0}"),
        ("", "{fen},{1},{cp}.0"),
        ("", "{fen};{move};{cp};{1-0}"),
        ("", "{fen},\"{pawns,}\",\"{1,0}\""),
        ("fen;result;eval\n", "{fen};{1,0};{pawns,}"),
        ("result|fen|eval\n", "{1,0}|{fen}|{pawns,}"),
        ("fen result score\n", "{fen4} {1} {cp}"),
        ("sep=;\nTitle;;\n;;\nScore (cp);FEN;Game result\n", "{cp};{fen};{1,0}"),
        (",player,fen,eval,ply,outcome,\n", "{row},\"Tal, \"\"M\"\"\",{fen},{pawns},7,{-1},"),
        ("FEN\tNote\tWDL\tCP\n", "{fen4}\t\t{1}\t{cp}"),
        ("", "fen {fen}\nmove {move}\nscore {sf}\nply 9\nresult {mover-1}\ne"),
    ];
    for start in [Position::startpos(), Position::chess960(100, 700)] {
        let originals = random_records(start, 1);
        for (spellings, has_scores) in [(&results_only[..], false), (&with_scores[..], true)] {
            for (header, template) in spellings {
                let text = spelt(header, template, &originals);
                let (read, _) = read_with(text, &ReadOptions::default())
                    .unwrap_or_else(|error| panic!("{template}: {error}"));
                let gist = |record: &Record| (record.position.key(), record.result, record.score);
                let expected =
                    |record: &Record| gist(&Record { score: record.score.filter(|_| has_scores), ..*record });
                assert!(
                    read.iter().map(gist).eq(originals.iter().map(expected)),
                    "{template}: {:?}",
                    labels(&read)
                );
            }
        }
    }
}

#[test]
fn labels_are_parsed_and_never_searched_for() {
    assert_eq!(labels(&records("6k1/8/8/8/8/6K1/2r5/8 w - - 0 1 c9 \"0-1\";")), [(Some(0.0), None)]);
    assert_eq!(labels(&records(format!("{FEN} [0.0] -1.03"))), [(Some(0.0), Some(-103))]);
    assert_eq!(labels(&records(format!("{FEN} [0.55]"))), [(Some(0.55), None)]);
    assert_eq!(labels(&records(format!("{FEN} id \"1-0 [1.0]\"; c9 \"0-1\";"))), [(Some(0.0), None)]);
    assert_eq!(labels(&records(format!("{FEN} | 1 | 0"))), [(Some(0.0), Some(1))]);
}

#[test]
fn blank_lines_and_repeated_headers_lose_nothing() {
    let lines = |text: String| records(text).iter().map(|record| record.line).collect::<Vec<_>>();
    assert_eq!(lines(format!("{FEN} [1.0]\n\n \t\n{FEN} [0.0]")), [1, 4]);
    assert_eq!(lines(format!("fen,result\n{FEN},1\n,\nfen,result\n{FEN},0")), [2, 5]);
}

#[test]
fn a_test_suite_has_no_labels() {
    assert_refused(
        format!("{FEN} bm Kd7; c9 \"f4f5 d4e5\";"),
        &["file has no labels", "c9 \"f4f5 d4e5\" is not a result"],
    );
    assert_refused(FEN, &["file has no labels"]);
}

#[test]
fn clocks_are_read_in_every_spelling() {
    for counters in ["98 80", "98 80;", "hmvc 98; fmvn 80;"] {
        let epd = epd::parse(&format!("4k3/8/8/8/8/8/8/R3K3 w - - {counters}")).unwrap().unwrap();
        assert_eq!(epd.position.fen(), "4k3/8/8/8/8/8/8/R3K3 w - - 98 80");
    }
}

#[test]
fn the_last_field_survives_a_missing_newline() {
    let options = ReadOptions { allow_unlabelled: true, ..ReadOptions::default() };
    let position = read_with("4k3/8/8/3pP3/8/8/8/4K3 w - d6", &options).unwrap().0[0].position;
    assert_eq!(position.legal_moves().len(), 7);
    assert!(position.parse_move("e5d6").is_some());
}

#[test]
fn chess960_shows_by_placement() {
    let record = records("rqbknnrb/pppppppp/8/8/8/8/PPPPPPPP/RQBKNNRB w KQkq - [0.5]")[0];
    assert_eq!(record.position.fen(), "rqbknnrb/pppppppp/8/8/8/8/PPPPPPPP/RQBKNNRB w GAga - 0 1");
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    let cases = [
        (" c9 \"1-0\";", format!("{FEN} c9 \"2-0\";"), "the label \"2-0\" is not a result"),
        (" [1.0]", format!("{FEN} [1.5]"), "the label \"1.5\" is not a result"),
        (" [1.0]", format!("{FEN} [nan]"), "the label \"nan\" is not a result"),
        (" [1.0]", format!("{FEN} [0."), "lacks its closing ]"),
        (" [1.0]", "4k3/8/8/8/8/8/4K3 w - - [1.0]".into(), "not 8 ranks"),
        (" [1.0]", "Total: 20".into(), "there is no FEN"),
        (";1.0", format!("{FEN};7"), "the label \"7\" is not a result"),
        (" | 31 | 0.5", format!("{FEN} | 1"), "unlike the others"),
        (" | 31 | 0.5", format!("{FEN} | 31 | 0."), "the label \"0.\" is not a result"),
        (" | 31 | 0.5", format!("{FEN} | 1,234 | 0.5"), "not in whole centipawns"),
    ];
    for (good, bad, cause) in cases {
        assert_refused(format!("{FEN}{good}\n").repeat(20) + &bad, &["file, line 21: ", cause, "--skip-bad"]);
    }
    assert_refused(format!("oops [1.0]\n{FEN} [1.0]"), &["line 1: there is no FEN"]);
    assert_refused(
        format!("fen,score,result\n{FEN},31,0,5\n{FEN},9,1,0"),
        &["line 2", "holds the separator"],
    );
    assert_refused("", &["file is empty"]);
    assert_refused("Dear diary\n", &["line 1", "no position or game follows"]);
}

#[test]
fn results_of_0_1_and_2_are_read_if_the_scores_show_their_order() {
    let file = |codes: [u8; 3]| -> String {
        (0..30)
            .map(|row| format!("{FEN},{},{}\n", (row % 3 - 1) * 200 + row, codes[row as usize % 3]))
            .collect()
    };
    let named =
        ReadOptions { columns: vec![Column::Fen, Column::Score, Column::Result], ..ReadOptions::default() };
    for options in [&ReadOptions::default(), &named] {
        let read = read_with(file([0, 1, 2]), options).unwrap().0;
        assert_eq!(
            labels(&read[..3]),
            [(Some(0.0), Some(-200)), (Some(0.5), Some(1)), (Some(1.0), Some(202))]
        );
        // As on a betting slip, where 0 is the draw.
        assert!(format!("{:#}", read_with(file([2, 0, 1]), options).unwrap_err()).contains("result-012"));
    }
}

#[test]
fn colons_may_separate_the_fields() {
    for colon in [" : ", ":", ": "] {
        let lines = format!("{FEN};0.5;31\n{FEN};1;-7\n{FEN};0;90\n");
        for file in [lines.clone(), format!("fen;result;score\n{lines}")] {
            assert_eq!(labels(&records(file.replace(';', colon))), labels(&records(&file)), "{colon}");
        }
    }
    assert_eq!(labels(&records(format!("{FEN} 1:0"))), [(Some(1.0), None)]);
}

#[test]
fn stockfishs_bin_format_is_named() {
    let record = |ply: u8| [&[0x9d; 32][..], &[12, 0, 0x1c, 3, ply, 0, 0xff, 0xff]].concat();
    assert_refused((1..90).flat_map(record).collect::<Vec<_>>(), &["Stockfish's .bin", "binpack"]);
}

#[test]
fn ambiguity_names_the_flag_that_settles_it() {
    let coded = format!("{FEN},2\n{FEN},0\n{FEN},1\n{FEN},2");
    assert_refused(&coded, &["unknown code", "--columns"]);
    let options = ReadOptions { columns: vec![Column::Fen, Column::Result012], ..ReadOptions::default() };
    assert_eq!(
        labels(&read_with(coded, &options).unwrap().0),
        [1.0, 0.0, 0.5, 1.0].map(|result| (Some(result), None))
    );

    assert_refused(format!("{FEN},31,77,1-0"), &["could be the score", "--columns"]);
    assert_refused(format!("{FEN},0.25,0.5"), &["could be the result", "--columns"]);
    assert_refused(format!("start fen,fen,result\n{FEN},{FEN},1"), &["could be the position", "--columns"]);

    let unitless = format!("{FEN} [1.0] 12.5");
    assert_refused(&unitless, &["pawns or centipawns", "--score-unit"]);
    let options = ReadOptions { score_unit: Some(ScoreUnit::Pawns), ..ReadOptions::default() };
    assert_eq!(read_with(unitless, &options).unwrap().0[0].score, Some(1250));
}

#[test]
fn mates_never_become_centipawns() {
    let text =
        format!("{FEN} c9 \"1-0\"; ce -M2;\n{FEN} c9 \"1-0\"; ce -32765;\n{FEN} ce +M3;\n{FEN} ce 31;");
    assert_eq!(labels(&records(text)), [(Some(1.0), None), (Some(1.0), None), (None, Some(-31))]);
    assert_eq!(
        labels(&records(format!("FEN,Evaluation\n{FEN},#+3\n{FEN},+56\n{FEN},-9"))),
        [(None, Some(56)), (None, Some(-9))]
    );
}

#[test]
fn markers_name_games_across_blocks_and_position_ids_do_not() {
    let game = "New Game:\n".to_owned() + &format!("{FEN} |Draw\n").repeat(5000);
    let games: Vec<_> = records(game.repeat(3)).iter().map(|record| record.game.unwrap()).collect();
    assert_eq!(games.chunk_by(u64::eq).map(<[_]>::len).collect::<Vec<_>>(), [5000; 3]);
    assert_eq!(records(format!("{FEN} c9 \"1-0\"; id \"WAC.001\";"))[0].game, None);
}

#[test]
fn plain_records_survive_block_boundaries() {
    let text = format!("fen {FEN}\nmove e8d7\nscore -42\nply 1\nresult -1\ne\n").repeat(10_000);
    assert_eq!(labels(&records(&text)), vec![(Some(1.0), Some(20)); 10_000]);
    let strict = ReadOptions { tolerance: Tolerance::Strict, ..ReadOptions::default() };
    let error = read_with(&text[..text.len() - 2], &strict).unwrap_err().to_string();
    assert!(error.contains("line 59995: the record has no line \"e\""), "{error}");
}

#[test]
fn lichess_takes_the_deepest_eval_and_drops_what_it_cannot_use() {
    let eval = |depth: u32, knodes: u32, pv: &str| {
        format!(r#"{{"depth":{depth},"knodes":{knodes},"pvs":[{{{pv},"line":"e8d7"}},{{"cp":9}}]}}"#)
    };
    let entry =
        |fen: &str, evals: &[String]| format!("{{\"fen\":\"{fen}\",\"evals\":[{}]}}\n", evals.join(","));
    let text = [
        entry(FEN, &[eval(20, 999, "\"cp\":1"), eval(30, 5, "\"cp\":2"), eval(30, 6, "\"cp\":3")]),
        entry(FEN, &[eval(12, 1, "\"cp\":-3000")]),
        entry(FEN, &[eval(30, 1, "\"cp\":3001")]),
        entry(FEN, &[eval(30, 1, "\"mate\":4")]),
        entry("4k3/8/8/8/8/8/4R3/4K3 b - -", &[eval(30, 1, "\"cp\":500")]),
    ]
    .concat();
    assert_eq!(labels(&records(&text)), [(None, Some(3)), (None, Some(-3000))]);
    let options = ReadOptions { min_depth: 13, max_score: Some(4000), ..ReadOptions::default() };
    assert_eq!(labels(&read_with(text, &options).unwrap().0), [(None, Some(3)), (None, Some(3001))]);
}
