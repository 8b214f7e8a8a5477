//! `-engine` and `-each`, as a player.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::arguments::{key_and_value, number};
use super::dialect::Dialect;
use crate::games::{Limit, parse_seconds};
use crate::io::read_text;
use crate::subject::PlayerSpec;

const ENGINE_LIST: &str = "engines.json";

#[derive(Default)]
pub struct Engine {
    command: String,
    pub name: Option<String>,
    dir: Option<String>,
    args: Vec<String>,
    options: Vec<(String, String)>,
    nodes: Option<String>,
    depth: Option<String>,
    move_time: Option<String>,
    clock: Option<String>,
    pub time_margin: u64,
    ponders: bool,
    restarts: bool,
    /// Its keys that only change what is printed.
    pub passed_over: Vec<String>,
}

impl Engine {
    /// A later word overrides an earlier one.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a String>, dialect: Dialect) -> Result<Self> {
        let mut engine = Self::default();
        for word in words {
            let (key, value) = key_and_value(word);
            engine.set(key, value).with_context(|| word.clone())?;
        }
        ensure!(!engine.command.is_empty(), "an engine has no cmd=");
        let is_file = engine.program().is_file();
        match dialect {
            Dialect::Fastchess => {
                let stem = Path::new(&engine.command).file_stem().unwrap_or_default();
                engine.name.get_or_insert(stem.to_string_lossy().into_owned());
            }
            // Its command may hold arguments.
            Dialect::Cutechess if !is_file && engine.command.contains([' ', '"']) => {
                let mut words = shell_words(&engine.command)?.into_iter();
                engine.command = words.next().unwrap_or_default();
                engine.args.splice(..0, words);
            }
            Dialect::Cutechess => {}
        }
        Ok(engine)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let unless_zero = || Ok::<_, anyhow::Error>((number::<u64>(value)? > 0).then(|| value.to_owned()));
        match key {
            "conf" => self.configure(value)?,
            "cmd" => self.command = value.to_owned(),
            "name" => self.name = Some(value.to_owned()).filter(|name| !name.is_empty()),
            "dir" => self.dir = Some(value.to_owned()).filter(|dir| !dir.is_empty()),
            "arg" => self.args.push(value.to_owned()),
            "args" => self.args = shell_words(value)?,
            "nodes" => self.nodes = unless_zero()?,
            "depth" | "plies" => self.depth = unless_zero()?,
            "st" => {
                let millis = parse_seconds(value.trim_end_matches('s')).context("expected seconds")?;
                self.move_time = (millis > 0).then(|| millis.to_string());
            }
            "tc" => self.clock = clock(value)?,
            "timemargin" => self.time_margin = number(value)?,
            "ponder" => self.ponders = value != "false",
            "restart" => {
                ensure!(["on", "off", "auto"].contains(&value), "expected on or off");
                self.restarts = value == "on";
            }
            "proto" => ensure!(value == "uci", "tune speaks only UCI"),
            "stderr" | "debug" => self.passed_over.push(key.to_owned()),
            _ => {
                let name = key.strip_prefix("option.").filter(|name| !name.starts_with('@'));
                let name = name.context("tune match has nothing that does this")?;
                self.options.retain(|(earlier, _)| earlier != name);
                self.options.push((name.to_owned(), value.to_owned()));
            }
        }
        Ok(())
    }

    /// Takes the entry `name` of cutechess's list of engines.
    fn configure(&mut self, name: &str) -> Result<()> {
        let path = engine_list()
            .with_context(|| format!("there is no {ENGINE_LIST}, here or in cutechess's folder"))?;
        let text = read_text(&path)?;
        let list: Vec<Value> =
            serde_json::from_str(&text).with_context(|| format!("{} is damaged", path.display()))?;
        let entry = list.iter().find(|entry| entry["name"] == name);
        let entry = entry.with_context(|| format!("{} has no engine of that name", path.display()))?;
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for (member, key) in [
            ("name", "name"),
            ("command", "cmd"),
            ("workingDirectory", "dir"),
            ("protocol", "proto"),
            ("restart", "restart"),
            ("ponder", "ponder"),
        ] {
            entry.get(member).map_or(Ok(()), |value| self.set(key, &text(value)))?;
        }
        let has_strings = entry["initStrings"].as_array().is_some_and(|all| all.iter().any(|it| it != ""));
        ensure!(
            !has_strings && entry["whitepov"] != true,
            "tune match has nothing like its initStrings or whitepov"
        );
        let options = entry["options"].as_array().into_iter().flatten();
        // The list holds every option that the engine declares, changed or not.
        for option in options
            .filter(|it| it["type"] != "button" && !it["value"].is_null() && it["value"] != it["default"])
        {
            self.set(&format!("option.{}", text(&option["name"])), &text(&option["value"]))?;
        }
        Ok(())
    }

    /// Both tools look in the engine's folder first.
    fn program(&self) -> PathBuf {
        let in_dir = self.dir.as_ref().map(|dir| Path::new(dir).join(&self.command));
        in_dir.filter(|path| path.is_file()).unwrap_or(self.command.clone().into())
    }

    /// As `tune match` takes it.
    pub fn player(&self, runner_keys: &[String]) -> Result<String> {
        let limits = [
            ("@nodes", &self.nodes),
            ("@depth", &self.depth),
            ("@movetime", &self.move_time),
            ("@tc", &self.clock),
        ];
        if limits.iter().all(|(_, limit)| limit.is_none()) {
            bail!("{} has no limit; give it tc=, st=, nodes= or depth=", self.command);
        }
        ensure!(self.move_time.is_none() || self.clock.is_none(), "{} has both tc= and st=", self.command);
        let keys = [("@name", &self.name), ("@dir", &self.dir)].into_iter().chain(limits);
        let mut fields = vec![self.program().display().to_string()];
        fields.extend(keys.filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?))));
        fields.extend(self.args.iter().map(|arg| format!("@arg={arg}")));
        fields.extend(self.ponders.then(|| "@ponder=true".to_owned()));
        fields.extend(self.restarts.then(|| "@restart=true".to_owned()));
        fields.extend_from_slice(runner_keys);
        fields.extend(self.options.iter().map(|(name, value)| format!("{name}={value}")));
        PlayerSpec::join(&fields)
            .with_context(|| format!("{}: a value holds both a backslash and a comma", self.command))
    }
}

/// `None` for no clock.
fn clock(text: &str) -> Result<Option<String>> {
    ensure!(!text.contains("hg"), "tune match has no hourglass");
    if ["inf", "infinite", "0", "0+0"].contains(&text) {
        return Ok(None);
    }
    let without_moves = ["inf/", "infinite/", "0/"].iter().find_map(|all| text.strip_prefix(all));
    let text = without_moves.unwrap_or(text).replace('s', "");
    Limit::parse_clock(&text).map_err(anyhow::Error::msg)?;
    Ok(Some(text))
}

/// Backslashes are kept, since they are far more often in a path than before a quote.
fn shell_words(text: &str) -> Result<Vec<String>> {
    const BACKSLASH_ASIDE: &str = "\0";
    let words = shlex::split(&text.replace('\\', BACKSLASH_ASIDE)).context("a quote is not closed")?;
    Ok(words.iter().map(|word| word.replace(BACKSLASH_ASIDE, "\\")).collect())
}

fn engine_list() -> Option<PathBuf> {
    let settings = ["XDG_CONFIG_HOME", "APPDATA"].into_iter().find_map(env::var_os).map(PathBuf::from);
    let settings = settings.or_else(|| Some(env::home_dir()?.join(".config")));
    let elsewhere = settings.map(|folder| folder.join("cutechess").join(ENGINE_LIST));
    [PathBuf::from(ENGINE_LIST)].into_iter().chain(elsewhere).find(|path| path.is_file())
}
