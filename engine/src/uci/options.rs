//! The options: what `uci` lists and `setoption` does.

use std::path::Path;
use std::time::Duration;

use temper_params::{EvalChoice, ParamFile, ParamSet};

use super::session::{DEFAULT_HASH_MEGABYTES, EvalFile, Session};
use super::{notify, say, shortened};
use crate::board::MAX_MOVES;
use crate::book::Book;
use crate::params::Tunable;
use crate::search::Engine;
use crate::tablebase::MAX_PIECES;

const SHOW_TUNABLES: &str = "ShowTunables";

type Applied = Result<(), String>;

enum OptionKind {
    Spin {
        default: i64,
        min: i64,
        max: i64,
        apply: fn(&mut Session, i64) -> Applied,
    },
    /// Off by default, except `ShowTunables` in a build or a start that turns it on.
    Check(fn(&mut Session, bool)),
    /// Empty by default.
    Text(fn(&mut Session, Option<&str>) -> Applied),
    Button(fn(&mut Session)),
}

const OPTIONS: &[(&str, OptionKind)] = &[
    (
        "Hash",
        OptionKind::Spin { default: DEFAULT_HASH_MEGABYTES as i64, min: 1, max: 1 << 20, apply: set_hash },
    ),
    ("Threads", OptionKind::Spin { default: 1, min: 1, max: 1024, apply: set_threads }),
    ("Clear Hash", OptionKind::Button(|session| session.engine.clear())),
    ("MultiPV", OptionKind::Spin { default: 1, min: 1, max: MAX_MOVES as i64, apply: set_multi_pv }),
    ("Ponder", OptionKind::Check(|session, on| session.suggests_ponder_move = on)),
    ("Contempt", OptionKind::Spin { default: 0, min: -200, max: 200, apply: set_contempt }),
    (
        "Move Overhead",
        OptionKind::Spin {
            default: Engine::DEFAULT_MOVE_OVERHEAD_MS as i64,
            min: 0,
            max: 10_000,
            apply: set_overhead,
        },
    ),
    ("UCI_Chess960", OptionKind::Check(|session, on| session.chess960 = on)),
    ("SyzygyPath", OptionKind::Text(set_tablebase)),
    (
        "SyzygyProbeLimit",
        OptionKind::Spin {
            default: MAX_PIECES as i64,
            min: 0,
            max: MAX_PIECES as i64,
            apply: set_probe_limit,
        },
    ),
    ("BookFile", OptionKind::Text(set_book)),
    ("EvalFile", OptionKind::Text(set_eval_file)),
    ("ParamsDir", OptionKind::Text(set_params_dir)),
    (SHOW_TUNABLES, OptionKind::Check(|session, on| session.show_tunables = on)),
];

pub(super) fn list(session: &mut Session) {
    for (name, kind) in OPTIONS {
        let kind = match kind {
            OptionKind::Spin { default, min, max, .. } => {
                format!("spin default {default} min {min} max {max}")
            }
            OptionKind::Check(_) => {
                format!("check default {}", *name == SHOW_TUNABLES && session.show_tunables)
            }
            OptionKind::Text(_) => "string default <empty>".to_owned(),
            OptionKind::Button(_) => "button".to_owned(),
        };
        say(format_args!("option name {name} type {kind}"));
    }
    if session.show_tunables {
        let eval = session.engine.eval();
        for element in session.params().elements_for(eval).iter().filter(|it| it.file == ParamFile::Search) {
            let (name, value, min, max) = (&element.name, element.value, element.min, element.max);
            say(format_args!("option name {name} type spin default {value} min {min} max {max}"));
        }
    }
}

pub(super) fn set(session: &mut Session, name: &str, value: &str) -> Applied {
    let Some((name, kind)) = OPTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
        return set_parameter(session, &name.to_ascii_lowercase(), value);
    };
    match *kind {
        OptionKind::Spin { min, max, apply, .. } => apply(session, whole_number(name, value, min, max)?)?,
        OptionKind::Check(apply) => {
            let on = value.to_ascii_lowercase().parse();
            apply(
                session,
                on.map_err(|_| format!("{name} takes true or false, not \"{}\"", shortened(value)))?,
            );
        }
        OptionKind::Text(apply) => {
            let text = Some(value).filter(|&text| !text.is_empty() && text != "<empty>");
            apply(session, text).map_err(|cause| format!("{name} is unchanged: {cause}"))?;
        }
        OptionKind::Button(apply) => apply(session),
    }
    Ok(())
}

/// Tuners that keep values as floats send `75.0`.
fn whole_number(name: &str, value: &str, min: i64, max: i64) -> Result<i64, String> {
    let number = value.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    (number.filter(|number| (min..=max).contains(number))).ok_or_else(|| {
        format!("{name} takes a whole number from {min} to {max}, not \"{}\"", shortened(value))
    })
}

/// Any element of the parameter set is an option, listed or not.
fn set_parameter(session: &mut Session, name: &str, value: &str) -> Applied {
    let (eval, params) = (session.engine.eval(), session.params());
    let element =
        params.element(name).ok_or_else(|| format!("there is no option \"{}\"", shortened(name)))?;
    let value = whole_number(name, value, element.min.into(), element.max.into())?;
    let is_weight = params.is_eval_weight(name);
    params.set_option(name, value as i32).map_err(|error| error.to_string())?;
    let tunable = Tunable::for_eval(params, eval);
    session.engine.set_params(tunable);
    if is_weight && session.engine.network().is_some() {
        notify(format_args!("{name} belongs to the hand-written eval, which plays if EvalFile is none"));
    }
    Ok(())
}

fn set_params_dir(session: &mut Session, dir: Option<&str>) -> Applied {
    let set = dir.map(|dir| ParamSet::load(Path::new(dir))).transpose().map_err(|error| error.to_string())?;
    set.iter().flat_map(ParamSet::notices).for_each(notify);
    session.engine.choose_params(set.as_ref().map(Tunable::new));
    session.params = set;
    let named_by_word = session.eval_file.as_ref().filter(|file| file.value.eq_ignore_ascii_case("network"));
    match named_by_word.map(|file| file.value.clone()) {
        Some(word) => set_eval_file(session, Some(&word))?,
        None => put_eval_in_play(session),
    }
    Ok(())
}

fn set_eval_file(session: &mut Session, value: Option<&str>) -> Applied {
    let choose = |value: &str| {
        let choice = own_choice(session).with_eval_file(value).map_err(|error| error.to_string())?;
        notify(format_args!("playing with {}", choice.describe()));
        Ok::<_, String>(EvalFile { value: value.to_owned(), choice })
    };
    session.eval_file = value.map(choose).transpose()?;
    put_eval_in_play(session);
    Ok(())
}

fn own_choice(session: &Session) -> EvalChoice {
    session.params.as_ref().map_or_else(EvalChoice::builtin, |set| set.choice.clone())
}

fn put_eval_in_play(session: &mut Session) {
    let choice = session.eval_file.as_ref().map_or_else(|| own_choice(session), |file| file.choice.clone());
    session.engine.set_network(choice.network_in_play().cloned());
    if let Some(set) = session.params.as_ref().filter(|_| session.engine.tunable().is_some()) {
        session.engine.set_params(Tunable::for_eval(set, choice.eval()));
    }
    session.engine.clear();
}

fn set_hash(session: &mut Session, megabytes: i64) -> Applied {
    let resized = session.engine.resize_table(megabytes as usize);
    resized.map_err(|_| format!("Hash is unchanged: there is not {megabytes} MB of free memory"))
}

fn set_threads(session: &mut Session, count: i64) -> Applied {
    let started = session.engine.set_threads(count as usize);
    started.map_err(|error| format!("Threads is unchanged: the system cannot start {count} threads: {error}"))
}

fn set_multi_pv(session: &mut Session, lines: i64) -> Applied {
    session.engine.settings.multi_pv = lines as usize;
    Ok(())
}

fn set_contempt(session: &mut Session, centipawns: i64) -> Applied {
    session.engine.settings.contempt = centipawns as i32;
    Ok(())
}

fn set_overhead(session: &mut Session, milliseconds: i64) -> Applied {
    session.engine.settings.move_overhead = Duration::from_millis(milliseconds as u64);
    Ok(())
}

fn set_tablebase(session: &mut Session, folders: Option<&str>) -> Applied {
    let (files, faults) = session.engine.settings.tablebase.open(folders.unwrap_or_default())?;
    faults.iter().for_each(|fault| notify(format_args!("SyzygyPath passes over {fault}")));
    if folders.is_some() {
        notify(format_args!("found {files} Syzygy files"));
    }
    Ok(())
}

fn set_probe_limit(session: &mut Session, pieces: i64) -> Applied {
    session.engine.settings.tablebase.probe_limit = pieces as usize;
    Ok(())
}

fn set_book(session: &mut Session, path: Option<&str>) -> Applied {
    session.book = path
        .map(|path| Book::open(Path::new(path)).map_err(|cause| format!("{path}: {cause}")))
        .transpose()?;
    Ok(())
}
