//! `--teacher` and `--widen` in `tune data convert` and `generate`.

use crate::support::{Sandbox, repo};

fn with_forty_positions() -> Sandbox {
    let sandbox = Sandbox::new();
    let all = std::fs::read_to_string(repo("data/quiet.epd")).unwrap();
    sandbox.write("few.epd", all.split_inclusive('\n').take(40).collect::<String>());
    sandbox
}

#[test]
fn convert_adds_quiet_positions_that_have_a_score_and_no_result() {
    let sandbox = with_forty_positions();
    let convert = "data convert few.epd --widen 3 --seed 1";
    sandbox.ok(&format!("{convert} --out wide.epd --threads 3")).says(&["Teacher: self", "300 nodes"]);
    let wide = sandbox.read("wide.epd");
    let (given, added): (Vec<_>, Vec<_>) = wide.lines().partition(|line| line.contains(" c9 "));
    assert!(given.len() == 40 && (60..=120).contains(&added.len()), "{} added", added.len());
    assert!(added.iter().all(|line| line.contains(" ce ") && line.contains("game-")));
    assert_eq!(sandbox.read("runs/.gitignore"), "*\n");

    sandbox.ok(&format!("{convert} --out again.epd --threads 1 --runs elsewhere"));
    assert_eq!(sandbox.read("again.epd"), wide);
    sandbox.fails(&format!("{convert} --out x.epd --teacher none"), 2, &["--widen needs a teacher"]);
    sandbox.fails(&format!("{convert} --out x.bf"), 2, &["no result", "--fill-missing"]);
}

#[test]
fn convert_scores_bare_positions_from_the_movers_side() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.epd", "4k3/pppp4/8/8/8/8/PPPP4/R3K3 w - -\n4k3/pppp4/8/8/8/8/PPPP4/R3K3 b - -\n");
    sandbox.ok("data convert bare.epd --teacher temper --out scored.epd");
    let score = |line: &str| line.split_once(" ce ").unwrap().1.split(';').next().unwrap().parse().unwrap();
    let scores: Vec<i32> = sandbox.read("scored.epd").lines().map(score).collect();
    assert!(scores.len() == 2 && scores[0] > 300 && scores[1] < -300, "{scores:?}");
}

#[test]
fn generate_widens_what_it_played() {
    let sandbox = Sandbox::new();
    let generate = "data generate --nodes 100 --seed 7 --positions 50";
    sandbox.ok(&format!("{generate} --out played.epd"));
    let result = sandbox.json(&format!("{generate} --widen 2 --teacher self,@nodes=50 --out wide.epd"));
    let (played, wide) = (sandbox.read("played.epd"), sandbox.read("wide.epd"));
    assert!(result["positions"] == 50 && result["written"] == wide.lines().count());
    assert!(wide.lines().count() > 100 && result["teacher"].as_str().unwrap().contains("50 nodes"));
    let board = |line: &str| line.split(' ').next().unwrap().to_owned();
    // A position where the teacher sees a mate has no score, and is left out.
    let (kept, mut played): (Vec<_>, _) =
        (wide.lines().filter(|line| line.contains(" c9 ")).collect(), played.lines());
    assert!(kept.len() > 40 && kept.iter().all(|kept| played.any(|line| board(line) == board(kept))));
}
