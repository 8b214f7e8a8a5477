use clap::Parser;

use super::*;
use crate::cli::Cli;
use crate::subject::PlayerSpec;

const TWO: &str = "-engine cmd=a -engine cmd=b -each nodes=9";

/// The words for `line`, which our own parser must take.
#[track_caller]
fn ours(line: &str) -> Vec<String> {
    let words = rewrite(shlex::split(line).unwrap()).unwrap();
    Cli::try_parse_from(["tune", "match"].into_iter().chain(words.iter().map(String::as_str))).unwrap();
    words
}

#[track_caller]
fn assert_gives(arguments: &str, present: &str) {
    let words = ours(&format!("{TWO} {arguments}"));
    for wanted in present.split(' ') {
        match wanted.strip_prefix('!') {
            Some(absent) => {
                assert!(!words.iter().any(|it| it.starts_with(absent)), "{absent} is in {words:?}")
            }
            None => assert!(words.iter().any(|word| word == wanted), "no {wanted} in {words:?}"),
        }
    }
}

#[test]
fn each_tool_has_its_own_defaults_and_counts_games_its_own_way() {
    for (arguments, flags) in [
        ("", "--games=4 --next-opening=pair --threads=1 --time-margin=0 --stop-on=crash --start-position"),
        ("-rounds 200 -repeat", "--games=400 --next-opening=pair"),
        ("-rounds 0 -sprt elo1=5", "--games=1000000"),
        ("-srand 7 -randomseed", "!--seed"),
        (
            "-startup-ms 5 -ucinewgame-ms 6 -ping-ms 7",
            "b,@name=b,@nodes=9,@startup-ms=5,@ucinewgame-ms=6,@ping-ms=7",
        ),
        ("-rounds 5 -games 1", "--games=5 --next-opening=game"),
        ("-repeat -games 30", "--games=60 --next-opening=pair"),
        ("--as cutechess", "--games=1 --next-opening=game"),
        ("--as=cutechess -rounds 200 -repeat", "--games=200 --next-opening=pair"),
        ("proto=uci -games 30 -repeat", "--games=30 --next-opening=pair"),
        ("proto=uci -rounds 7 -pgnout g.pgn fi", "--games=7 --next-opening=game --pgn=g.pgn"),
        ("proto=uci -rounds 7 -pgnout file=g.pgn", "--games=14 --next-opening=pair --pgn=g.pgn"),
        ("-engine cmd=c -rounds 9 -openings file=x", "--tournament=round-robin --book-size=9 --no-shuffle"),
        ("-engine cmd=c -tournament gauntlet -seeds 2", "--seeds=2 !--tournament"),
        ("-engine cmd=c -rounds 4 -repeat --as cutechess", "--games=4 --next-opening=game !--book-size"),
    ] {
        assert_gives(arguments, flags);
    }
}

#[test]
fn tests_and_adjudication_mean_what_they_mean_there() {
    let both = "-sprt elo0=-3 elo1=1 beta=0.1 -resign movecount=3 score=400 twosided=true -maxmoves 90";
    assert_gives(
        both,
        "--sprt=-3,1 --beta=0.1 --model=normalized --resign=3,400,any-sign !--count-from-start",
    );
    assert_gives(
        &format!("{both} --as cutechess"),
        "--model=logistic --resign=3,400 --max-moves=90 --count-from-start",
    );
    assert_gives(
        "-resign score=500 -draw score=5",
        "--resign=1,500,one-sided --draw=0,1,5 --no-adjudication",
    );
    assert_gives("-draw movenumber=0 movecount=4 score=5 --as cutechess", "!--draw");
    assert_gives(
        "-tb one;two -tbpieces 5 -tbignore50",
        "--syzygy=one --syzygy=two --syzygy-pieces=5 --syzygy-ignore-50",
    );
    assert_gives("-tbpieces 5", "!--syzygy");
}

#[test]
fn outputs_and_our_own_flags_go_along() {
    let outputs = "-epdout file=e.epd append=false -log file=l engine=true -pgnout nodes=true file=g";
    assert_gives(outputs, "--epd=e.epd --overwrite=epd --log=l !--log-warnings-only --pgn=g");
    assert_gives(&format!("{outputs} --resume run"), "!--overwrite --resume run");
    assert_gives(
        "-log file=l -ratinginterval 10 -srand 7 -recover",
        "--log-warnings-only --print-every=20 --seed=7 --stop-on=nothing",
    );
    assert_gives(
        "-concurrency 4 --json --threads 2 -use-affinity 0,2-3",
        "--json !--threads= --affinity=0,2-3",
    );
    assert!(ours("-quick cmd=a cmd=b book=x.epd").iter().any(|word| word == "b,@name=b,@tc=10+0.1"));
}

#[test]
fn each_overrides_an_engine_and_every_value_stays_whole() {
    let words = ours(
        r#"-each tc=inf/1:30+0.5s option.Hash=64 restart=on -engine cmd=dev/x.exe option.Hash=1 nodes=5 'name=a, "b"'
           'args=--net "my net" c:\d' 'option.Syzygy Path=C:\tb\' option.List=1,@arg=2 -engine cmd=base/x.exe -engine cmd=x"#,
    );
    let players: Vec<PlayerSpec> = words[..3].iter().map(|word| word.parse().unwrap()).collect();
    let names: Vec<_> = players.iter().map(|player| player.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["a, \"b\"", "x", "x_2"]);
    let options: Vec<_> = players[0].options.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(options, [r"Syzygy Path=C:\tb\", "List=1,@arg=2", "Hash=64"]);
    assert_eq!(players[0].args, ["--net", "my net", r"c:\d"]);
    assert_eq!(players[0].limit.unwrap().to_string(), "5 nodes and 90+0.5 s");
    assert!(players.iter().all(|player| player.restarts));
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (arguments, named) in [
        ("-strict", "-strict"),
        ("-tbadjudicate DRAW", "-tbadjudicate"),
        ("-rounsd 5", "-rounsd"),
        ("-rounds", "-rounds: it takes one value"),
        ("-rounds 0", "-rounds"),
        ("-rounds 5 -games 5", "-games"),
        ("-variant atomic", "atomic"),
        ("-variant fischerandom", "-openings"),
        ("-tournament knockout", "knockout"),
        ("-config file=config.json", "--resume"),
        ("-sprt elo1=5 model=bayesian", "bayesian"),
        ("-sprt elo1=5 -engine cmd=c", "-sprt"),
        ("-draw moves=3", "-draw: moves is not one of"),
        ("-repeat 4 --as cutechess", "-repeat"),
        ("proto=xboard", "proto=xboard"),
        ("whitepov", "whitepov"),
        ("tc=hg10", "hourglass"),
        ("tc=1 st=1", "both tc= and st="),
        ("nodes=0", "has no limit"),
        ("option.@arg=x", "option.@arg"),
        ("-engine cmd=c timemargin=5", "timemargin"),
        ("--as arena", "--as"),
    ] {
        let error =
            format!("{:#}", rewrite(shlex::split(&format!("{TWO} {arguments}")).unwrap()).unwrap_err());
        assert!(error.contains(named), "{arguments}: {error}");
    }
}
