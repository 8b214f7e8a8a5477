//! Rewrites a command line of fastchess or cutechess-cli as one of `tune match`, before our own flags are parsed.
//! `dialect` tells whose line it is, and `flags` and `engine` translate its arguments or refuse them by name.

mod arguments;
mod dialect;
mod engine;
mod flags;

use std::ffi::OsString;

use anyhow::{Result, anyhow, ensure};

use self::arguments::Argument;
use self::dialect::Dialect;
use super::common::usage;
use crate::report::table::printable;

const TELLTALES: [&str; 4] = ["-engine", "-each", "-quick", "-config"];
/// What fastchess's `-quick` stands for, besides its engines and book.
const QUICK: &str = "-rounds 25000 -concurrency -2 -recover -draw movenumber=30 movecount=8 score=8";
const QUICK_CLOCK: &str = "tc=10+0.1";

/// Any other command line comes back as it is.
pub fn translated(mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let is_theirs = words.iter().any(|word| TELLTALES.iter().any(|telltale| word == telltale));
    let Some(command) = words.iter().position(|word| word == "match").filter(|_| is_theirs) else {
        return Ok(words);
    };
    let theirs = words
        .drain(command + 1..)
        .map(|word| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8")));
    let rewritten = theirs.collect::<Result<_>>().and_then(rewrite);
    words.extend(rewritten.map_err(|error| usage(format!("{error:#}")))?.into_iter().map(OsString::from));
    Ok(words)
}

fn rewrite(words: Vec<String>) -> Result<Vec<String>> {
    let (mut ours, theirs): (Vec<_>, Vec<_>) =
        arguments::split(words)?.into_iter().partition(|argument| argument.name.starts_with("--"));
    let named = ours.extract_if(.., |it| arguments::key_and_value(&it.name).0 == "--as").last();
    let named =
        named.map(|it| it.name.strip_prefix("--as=").map_or(it.words.concat(), str::to_owned).parse());
    let certain = named.transpose()?.or(Dialect::of(&theirs));
    let dialect = certain.unwrap_or(Dialect::Fastchess);
    let theirs = theirs.into_iter().map(expanded).collect::<Result<Vec<_>>>()?.concat();
    let translation = flags::translate(&theirs, dialect)?;

    let is_typed = |flag: &str| ours.iter().any(|typed| arguments::key_and_value(&typed.name).0 == flag);
    // A resumed match must keep the games that its files hold.
    let is_wanted = |flag: &str| !(is_typed(flag) || flag == "--overwrite" && is_typed("--resume"));
    let flags = translation.flags.iter().filter(|(flag, _)| is_wanted(flag));
    let mut words = translation.players.clone();
    words.extend(
        flags.map(|(flag, value)| {
            value.as_ref().map_or((*flag).to_owned(), |value| format!("{flag}={value}"))
        }),
    );
    words.extend(ours.iter().flat_map(|typed| [&typed.name].into_iter().chain(&typed.words)).cloned());

    log::info!("Read as {dialect} reads it, this is: tune match {}", printable(&quoted(&words)));
    if certain.is_none()
        && flags::translate(&theirs, Dialect::Cutechess).is_ok_and(|other| other.flags != translation.flags)
    {
        log::warn!(
            "cutechess-cli takes this line too, and counts its games, moves or SPRT bounds differently\n  \
             add --as cutechess for those meanings, or --as fastchess for these"
        );
    }
    translation.notes.iter().for_each(|note| log::info!("note: {note}"));
    if !translation.passed_over.is_empty() {
        log::info!(
            "note: passed over, as they change no game: {}",
            printable(&translation.passed_over.join(", "))
        );
    }
    Ok(words)
}

fn expanded(argument: Argument) -> Result<Vec<Argument>> {
    if argument.name != "-quick" {
        return Ok(vec![argument]);
    }
    let mut words: Vec<String> = QUICK.split(' ').map(String::from).collect();
    for (key, value) in argument.pairs() {
        ensure!(["cmd", "book"].contains(&key), "-quick: {key} is not one of cmd, book");
        words.extend(match key {
            "cmd" => ["-engine".to_owned(), format!("cmd={value}"), QUICK_CLOCK.to_owned()],
            _ => ["-openings".to_owned(), format!("file={value}"), "order=random".to_owned()],
        });
    }
    arguments::split(words)
}

/// As a shell would take them.
fn quoted(words: &[String]) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_=+,./:@".contains(c));
    let quote = |word: &String| match shlex::try_quote(word) {
        Ok(quoted) if !is_plain(word) => quoted.into_owned(),
        _ => word.clone(),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests;
