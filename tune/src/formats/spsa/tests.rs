use rand::Rng;
use rand::seq::IndexedRandom;

use super::*;
use crate::io::seeds;

const FORMATS: [Format; 3] = [Format::Fishtest, Format::Openbench, Format::WeatherFactory];

fn samples() -> Vec<Parameter> {
    vec![
        Parameter { c_end: 9.0, ..Parameter::new("Rfp Margin", true, 75.0, -20.0, 200.0) },
        Parameter { c_end: 0.125, ..Parameter::new("LmrBase", false, 0.75, 0.0, 2.0) },
    ]
}

fn parameters(config: &Config) -> Result<Vec<Parameter>> {
    let integer = |row: &Row| matches!(row.kind, Kind::Int | Kind::Unstated { whole: true });
    config.rows.iter().map(|row| row.parameter(integer(row))).collect()
}

#[test]
fn each_format_is_written_as_its_tool_spells_it_and_read_back() {
    let firsts = [
        "Rfp Margin,75,-20,200,9,0.002\nLmrBase,0.75,0.0,2.0,0.125,0.002\n",
        "Rfp Margin, int, 75, -20, 200, 9, 0.002\nLmrBase, float, 0.75, 0.0, 2.0, 0.125, 0.002\n",
        "{\n    \"Rfp Margin\": {\"value\": 75, \"min_value\": -20, \"max_value\": 200, \"step\": 27},\n",
    ];
    let odd_name = Parameter::new("a,b;\"c\" #1", true, 1.0, 0.0, 20.0);
    let all = [samples(), vec![odd_name]].concat();
    for (format, first) in FORMATS.into_iter().zip(firsts) {
        let text = format.write(&all);
        assert!(text.starts_with(first), "{text}");
        let config = Config::parse("config", &text).unwrap();
        assert_eq!((config.format, parameters(&config).unwrap()), (Some(format), all.clone()));
        assert_eq!(format.write(&parameters(&config).unwrap()), text);
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    for text in [
        "# margins\n\nRfp Margin,75,-20,200,9,0.002 # per ply; 2, 3\n\n// more\nLmrBase,0.75,0,2,0.125,2e-3",
        "My run of 2024\nname,start,min,max,c_end,r_end\nRfp Margin,75,-20,200,9,0.002,,\n,,,\nLmrBase,.75,0,2,.125,.002",
        "sep=;\nRfp Margin;75;−20;200;9;0,002\nLmrBase;0,75;0;2;0,125;0,002",
        "\"Rfp Margin\",\"75\",\"-20\",\"200\",\"9\",\"0,002\"\n\"LmrBase\",\"0,75\",\"0\",\"2\",\"0,125\",\"0,002\"",
        "Rfp Margin\tINT\t75.0\t-20.0\t200.0\t9\t0.002\nLmrBase,\tFloat,\t0.75,\t0,\t2,\t0.125,\t0.002",
        "Rfp Margin   75 -20 200 9 0.002\n| LmrBase | 0.75 | 0 | 2 | 0.125 | 0.002 |",
        "Rfp Margin,75,-20,200,9,0.002,0\nLmrBase,0.75,0,2,0.125,0.002,10",
        "Name,Curr,Start,Min,Max,C,C_end,R,R_end\nRfp Margin,75.2500,60,-20,200,9.5000,9.0000,0.0021,0.0020\n\
         LmrBase,0.7500,0.5000,0.0000,2.0000,0.0600,0.1250,0.0030,0.0020",
        r#"{"t": 64, "spsa_params": {"a": 1.0, "c": 1.0}, "uci_params": [
           {"name": "Rfp Margin", "value": 74.6, "min_value": -20, "max_value": 200, "step": 27},
           {"name": "LmrBase", "value": 0.75, "min_value": 0, "max_value": 2, "step": 0.375}]}"#,
        "// ours\n{\"Rfp Margin\": {\"step\": 27, \"value\": \"75\", \"min_value\": -20, \"max_value\": 200},\n\
         \"LmrBase\": {\"Value\": 0.75, \"min_value\": 0, \"max_value\": 2, \"step\": 0.375, \"note\": \"x\"}}",
    ] {
        let config = Config::parse("config", text).unwrap_or_else(|error| panic!("{text}: {error:#}"));
        assert_eq!(parameters(&config).unwrap(), samples(), "{text}");
    }
}

#[test]
fn results_hold_names_and_values() {
    for text in ["A, 77.5\nB, -3\n", "{\"A\": 77.5,\n\"B\": -3}"] {
        let config = Config::parse("result", text).unwrap();
        let rows: Vec<_> = config.rows.iter().map(|row| (row.line, row.name.as_str(), row.value)).collect();
        assert_eq!((config.format, rows), (None, vec![(1, "A", 77.5), (2, "B", -3.0)]));
    }
}

#[test]
fn weather_factorys_log_gives_its_last_values() {
    let log = "Initial state: \nA = 70(+-0) in [30, 150] \nB c = 0(+-0) in [-9, 9] \n\n\
               iterations: 3 (1.50s per iter)\ngames: 48 (0.09s per game)\nA = 77(+7.10) in [30, 150] \nB c = -3(-2.800000) in [-9, 9] \n";
    let config = Config::parse("log", log).unwrap();
    let rows: Vec<_> = config.rows.iter().map(|row| (row.line, row.name.as_str(), row.value)).collect();
    assert_eq!(rows, [(7, "A", 77.0), (8, "B c", -3.0)]);
}

#[test]
fn a_name_without_its_value_is_no_title() {
    for text in ["name,value\nLmrBase,\nB,1", "# mine\nlmr_base,\nB,1", "name;value\nLmrBase;n/a"] {
        let error = Config::parse("values", text).unwrap_err().to_string();
        assert!(error.starts_with("values, line 2: ") && error.contains("has no numbers"), "{error}");
    }
}

#[test]
fn a_bad_config_gets_its_line_and_the_cause() {
    let fishtest = |line: &str| format!("A,1,0,2,1,0.002\n\n{line}\n");
    let json = |entry: &str| {
        format!("{{\"A\": {{\"value\": 1, \"min_value\": 0, \"max_value\": 2, \"step\": 1}},\n\n{entry}}}")
    };
    for (text, cause) in [
        (fishtest("B,75,20,200,9"), "has 5 fields"),
        (fishtest("B,75,20,200,9,0,002"), "has 7 fields"),
        (fishtest("B,7x,20,200,9,0.002"), "B, start: \"7x\" is not a number"),
        (fishtest("B,75,,200,9,0.002"), "B, min: \"\" is not a number"),
        (fishtest("B,75,20,inf,9,0.002"), "\"inf\" is not a number"),
        (fishtest("B,75,20,1e300,9,0.002"), "beyond"),
        (fishtest("B,75,200,20,9,0.002"), "min 200 is not below max 20"),
        (fishtest("B,5,20,200,9,0.002"), "outside its range"),
        (fishtest("B,75,20,200,0,0.002"), "probe size 0"),
        (fishtest("B,75,20,200,9,-1"), "r_end -1"),
        (fishtest("B;75;20;2,000;9;0,002"), "ambiguous"),
        (fishtest("B, bool, 75, 20, 200, 9, 0.002"), "neither int nor float"),
        (fishtest("B, int, 75, 20, 200, 9, 0.002"), "use one format"),
        (fishtest("a,1,0,2,1,0.002"), "already on line 1"),
        (fishtest("B"), "has no numbers"),
        (fishtest("name,min,max,start,c,r"), "another order"),
        (json("\"A\": {\"value\": 1, \"min_value\": 0, \"max_value\": 2, \"step\": 1}"), "already on line 1"),
        (json("\"B\": {\"value\": 1, \"min\": 0}"), "\"min_value\" is missing"),
        (json("\"B\": {\"value\": 1, \"value\": 2}"), "twice"),
        (json("\"B\": {\"value\": null}"), "null is not a number"),
        (
            json("\"B\\nquit\": {\"value\": 1, \"min_value\": 0, \"max_value\": 2, \"step\": 1}"),
            "control character",
        ),
        (json("\"B\" 1"), "expected `:`"),
    ] {
        let error = format!("{:#}", Config::parse("spsa.txt", &text).unwrap_err());
        assert!(error.starts_with("spsa.txt, line 3: ") && error.contains(cause), "{text}: {error}");
    }
    assert!(Config::parse("empty", "# nothing\n").unwrap_err().to_string().contains("holds no parameters"));
}

#[test]
fn mangled_configs_are_refused_by_name_or_give_usable_parameters() {
    const PIECES: [&str; 20] = [
        ",", ";", "\t", "\n", "\"", " ", "#", "-", ".", "0", "9", "e99", "nan", "int", "é", "{", "}", ":",
        "\0", "",
    ];
    let mut accepted = 0;
    for case in 0..3000 {
        let mut random = seeds::stream(seeds::FIXED, case);
        let mut text = FORMATS.choose(&mut random).unwrap().write(&samples());
        for _ in 0..random.random_range(1..4) {
            let from = text.floor_char_boundary(random.random_range(0..=text.len()));
            let to = text.floor_char_boundary(from + random.random_range(0..4));
            text.replace_range(from..to, PIECES.choose(&mut random).unwrap());
        }
        match Config::parse("fuzz", &text) {
            Err(error) => assert!(error.to_string().starts_with("fuzz"), "{text}: {error}"),
            Ok(config) => {
                for parameter in parameters(&config).unwrap_or_default() {
                    let Parameter { min, start, max, c_end, .. } = parameter;
                    assert!(min < max && (min..=max).contains(&start) && c_end > 0.0, "{text}");
                    accepted += 1;
                }
            }
        }
    }
    assert!(accepted > 500, "only {accepted} parameters got through");
}

#[test]
fn fishtests_table_and_lines_give_the_present_values() {
    let table = "param\tvalue\tstart\tmin\tmax\tc\tc_end\tr\tr_end\nLmr\t-4.25\t3\t-9\t40\t2.2\t2.000\t2.1e-03\t2.00e-03\n";
    let lines = "param: Lmr, best: -4.25, start: 3.00, min: -9.00, max: 40.00, c 2.200000, a 0.010000\n";
    for text in [table, lines, &lines.replace(", ", "; ").replace('.', ",")] {
        let rows = Config::parse("config", text).unwrap().rows;
        assert_eq!((rows.len(), rows[0].name.as_str(), rows[0].value), (1, "Lmr", -4.25), "{text}");
    }
}
