//! A player as it is typed: `PATH[,Option=Value…]`.

use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use temper_params::{Change, holds_a_set};

use super::revision;
use super::saved_player::{SavedPlayer, holds_player, with_obeyed_limit};
use super::source::{CONFIG_FILE, Project};
use super::temper::{ensure_same_source, load_set};
use crate::games::{Limit, Patience, Player, Program, UciProgram, is_player_option};

const REVISION_PREFIX: &str = "git:";
const RUNNER_KEYS: &str = "@name, @tc, @nodes, @depth, @movetime, @arg, @dir, @env, @elo, @ponder, @restart, \
    @startup-ms, @ucinewgame-ms and @ping-ms";
/// Wider than any rating list.
const MAX_ELO: f64 = 10_000.0;
const MAX_PATIENCE_MS: u64 = 365 * 24 * 3600 * 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlayerSpec {
    pub path: String,
    pub options: Vec<(String, String)>,
    pub name: Option<String>,
    pub limit: Option<Limit>,
    pub args: Vec<String>,
    pub dir: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    pub elo: Option<f64>,
    pub ponders: bool,
    pub restarts: bool,
    pub patience: Patience,
}

impl FromStr for PlayerSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains(char::is_control) {
            return Err("a player cannot hold a newline or another control character".into());
        }
        let mut fields = split_at_commas(text).into_iter();
        let path = fields.next().filter(|path| !path.is_empty()).ok_or("the path is empty")?;
        let mut spec = Self { path, ..Self::default() };
        for field in fields {
            let not_a_pair = || format!("{field:?} is not Option=Value; write a comma in a value as \\,");
            let (key, value) = field.split_once('=').ok_or_else(not_a_pair)?;
            spec.set(key.trim(), value).map_err(|cause| format!("{field}: {cause}"))?;
        }
        Ok(spec)
    }
}

/// Backslashes mean something only before a comma: `\,` is a comma, and `\\,` a backslash that ends its field.
fn split_at_commas(text: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut pieces = text.split(',').peekable();
    while let Some(piece) = pieces.next() {
        let Some(next) = pieces.peek() else {
            fields.push(field + piece);
            break;
        };
        let body = piece.trim_end_matches('\\');
        let backslashes = piece.len() - body.len();
        // As a shell completes it: `SyzygyPath=C:\tables\,Hash=64`.
        let ends_windows_folder = backslashes == 1 && body.contains('\\') && next.contains('=');
        field += if ends_windows_folder { piece } else { &piece[..body.len() + backslashes / 2] };
        if backslashes % 2 == 1 && !ends_windows_folder {
            field.push(',');
        } else {
            fields.push(std::mem::take(&mut field));
        }
    }
    fields
}

impl PlayerSpec {
    /// The text that has these fields. `None` if one holds a comma that would be taken for the end of a Windows folder.
    pub fn join(fields: &[String]) -> Option<String> {
        let before_comma = |piece: &str| piece.to_owned() + &piece[piece.trim_end_matches('\\').len()..];
        let escaped = |(at, field): (usize, &String)| {
            let (pieces, last) =
                field.rsplit_once(',').map_or((None, &field[..]), |(pieces, last)| (Some(pieces), last));
            let start =
                pieces.into_iter().flat_map(|it| it.split(',')).map(|piece| before_comma(piece) + "\\,");
            start.collect::<String>()
                + &if at + 1 < fields.len() { before_comma(last) } else { last.to_owned() }
        };
        let text = fields.iter().enumerate().map(escaped).collect::<Vec<_>>().join(",");
        (split_at_commas(&text) == fields).then_some(text)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let trimmed = value.trim();
        let switch = || trimmed.to_ascii_lowercase().parse().map_err(|_| "expected true or false");
        let millis = || {
            let millis = trimmed.parse().ok().filter(|millis| (1..=MAX_PATIENCE_MS).contains(millis));
            millis.ok_or("expected milliseconds above 0, and at most a year's")
        };
        match key.to_ascii_lowercase().as_str() {
            "@name" if trimmed.is_empty() => return Err("the name is empty".into()),
            "@name" => self.name = Some(trimmed.to_owned()),
            "@tc" => self.set_limit(Limit::parse_clock(value)?)?,
            "@nodes" => self.set_limit(Limit::parse_nodes(value)?)?,
            "@depth" => self.set_limit(Limit::parse_depth(value)?)?,
            "@movetime" => self.set_limit(Limit::parse_move_time(value)?)?,
            "@arg" => self.args.push(value.to_owned()),
            "@env" => {
                let (name, value) = value
                    .split_once('=')
                    .filter(|it| !it.0.trim().is_empty())
                    .ok_or("expected NAME=VALUE")?;
                self.variables.push((name.trim().to_owned(), value.to_owned()));
            }
            "@dir" => self.dir = Some(value.into()),
            "@ponder" => self.ponders = switch()?,
            "@restart" => self.restarts = switch()?,
            "@startup-ms" => self.patience.startup_ms = millis()?,
            "@ucinewgame-ms" => self.patience.new_game_ms = millis()?,
            "@ping-ms" => self.patience.ping_ms = millis()?,
            "@elo" => {
                let elo = trimmed.parse().ok().filter(|elo: &f64| elo.abs() <= MAX_ELO);
                self.elo = Some(elo.ok_or("expected a rating, such as 2850")?);
            }
            other if other.starts_with('@') => return Err(format!("the runner's keys are {RUNNER_KEYS}")),
            _ => self.options.push((key.to_owned(), trimmed.to_owned())),
        }
        Ok(())
    }

    fn set_limit(&mut self, limit: Limit) -> Result<(), String> {
        let joined =
            |first: Limit| first.and(limit).ok_or(format!("the player already has a limit, {first}"));
        self.limit = Some(self.limit.map_or(Ok(limit), joined)?);
        Ok(())
    }

    /// Loads the folder, builds the revision or finds the program.
    pub fn resolve(&self, default_limit: Limit) -> Result<Player> {
        let path = Path::new(&self.path);
        let mut options = self.options.clone();
        let (name, mut program) = if let Some(mut saved) = self.saved_player()? {
            options.splice(..0, saved.options);
            saved.program.args.extend(self.args.iter().cloned());
            saved.program.dir = self.dir.as_ref().map_or(Ok(saved.program.dir), std::path::absolute)?;
            (self.path.trim_end_matches('/').to_owned(), Program::Uci(saved.program))
        } else if self.is_folder() {
            let params = self.load_folder(path, &mut options);
            (
                self.path.trim_end_matches('/').to_owned(),
                params.with_context(|| format!("player {}", self.path))?,
            )
        } else {
            let found = find_program(path, self.dir.as_deref()).with_context(|| {
                format!("player {}: no such folder or file was found, here or on PATH", self.path)
            })?;
            (
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                Program::Uci(self.uci_program(found)?),
            )
        };
        if let Program::Uci(program) = &mut program
            && !self.patience.is_usual()
        {
            program.patience = self.patience;
        }
        let player =
            Player::new(self.name.as_ref().unwrap_or(&name), program, self.limit.unwrap_or(default_limit));
        with_obeyed_limit(Player {
            options,
            elo: self.elo,
            ponders: self.ponders,
            restarts: self.restarts,
            ..player
        })
    }

    /// An engine that we build: a revision, a folder with a `tune.toml`, or the `old` or `new` of a run on one.
    fn saved_player(&self) -> Result<Option<SavedPlayer>> {
        let path = Path::new(&self.path);
        let with_variables = |mut project: Project| {
            project.variables.clone_from(&self.variables);
            project
        };
        let saved = match self.path.strip_prefix(REVISION_PREFIX) {
            Some(revision) => Some(revision::build(revision, Project::find()?, &self.variables)),
            None if holds_player(path) => Some(SavedPlayer::load(path).map(|mut saved| {
                saved.program.variables.extend_from_slice(&self.variables);
                saved
            })),
            None => path.join(CONFIG_FILE).is_file().then(|| with_variables(Project::at(path)?).player()),
        };
        saved.transpose().with_context(|| format!("player {}", self.path))
    }

    /// A folder with no parameters, such as an engine's source, doesn't hide a program of its name.
    fn is_folder(&self) -> bool {
        let path = Path::new(&self.path);
        path.is_dir() && (holds_a_set(path) || find_program(path, None).is_none())
    }

    /// Moves the options that name parameters into the set.
    fn load_folder(&self, dir: &Path, options: &mut Vec<(String, String)>) -> Result<Program> {
        ensure!(
            self.args.is_empty() && self.dir.is_none() && self.variables.is_empty(),
            "@env, @arg and @dir are for programs, not parameter folders"
        );
        ensure_same_source(dir)?;
        let mut params = load_set(dir)?;
        let unchanged = params.clone();
        for (name, value) in options.extract_if(.., |(name, _)| !is_player_option(name)) {
            if name.eq_ignore_ascii_case("EvalFile") {
                params.choice = params.choice.with_eval_file(&value)?;
                continue;
            }
            let value = value.parse().with_context(|| format!("{name}: {value:?} is not a whole number"))?;
            params.set_option(&name.to_lowercase(), value)?;
        }
        let is_weight = |change: &Change| params.is_eval_weight(&change.name);
        if params.choice.network_in_play().is_some() && unchanged.changes_to(&params).iter().any(is_weight) {
            log::warn!(
                "player {} has its network in play; add EvalFile=none for its eval weights to count",
                self.path
            );
        }
        Ok(Program::Temper(params))
    }

    fn uci_program(&self, path: PathBuf) -> Result<UciProgram> {
        let dir = self.dir.as_deref().unwrap_or(Path::new("."));
        ensure!(dir.is_dir(), "player {}: @dir={} is not a folder", self.path, dir.display());
        Ok(UciProgram {
            variables: self.variables.clone(),
            ..UciProgram::new(&path, self.args.clone(), dir)?
        })
    }
}

/// Looks here, in the engine's own folder and then, for a bare name, on PATH.
fn find_program(path: &Path, dir: Option<&Path>) -> Option<PathBuf> {
    let mut nearby = [Path::new("")].into_iter().chain(dir).map(|folder| folder.join(path));
    let with_suffix = |file: PathBuf| {
        [file.with_added_extension(EXE_EXTENSION), file].into_iter().rfind(|file| file.is_file())
    };
    nearby.find_map(with_suffix).or_else(|| which::which(path).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_runner_keys_are_told_apart() {
        let spec = r"C:\e\x.exe,Move Overhead=5,@name=a\,b,@arg=-n,@arg=k=v,@depth=7,@elo=2500".parse();
        let expected = PlayerSpec {
            path: r"C:\e\x.exe".into(),
            options: vec![("Move Overhead".into(), "5".into())],
            name: Some("a,b".into()),
            limit: Some(Limit::Depth(7)),
            args: vec!["-n".into(), "k=v".into()],
            elo: Some(2500.0),
            ..PlayerSpec::default()
        };
        assert_eq!(spec, Ok(expected));
    }

    #[test]
    fn a_value_may_end_in_a_backslash() {
        for (text, fields) in [
            (r"x,Path=C:\tb\", &["x", r"Path=C:\tb\"][..]),
            (r"x,Path=C:\tb\,Hash=1", &["x", r"Path=C:\tb\", "Hash=1"]),
            (r"x,Path=tb\\,Hash=1", &["x", r"Path=tb\", "Hash=1"]),
            (r"x,Path=\\host\a\,b", &["x", r"Path=\\host\a,b"]),
            (r"x,@arg=a=1\,b=2\\\,c", &["x", r"@arg=a=1,b=2\,c"]),
        ] {
            assert_eq!(split_at_commas(text), fields);
        }
    }

    #[test]
    fn bad_players_name_their_cause() {
        for (text, cause) in [
            ("", "empty"),
            ("x,Hash", "Option=Value"),
            ("x,@node=5", "@nodes"),
            ("x,@nodes=0", "from 1"),
            ("x,@movetime=5,@tc=1", "already has a limit"),
            ("x,@elo=nan", "rating"),
            ("x,Hash=1\nquit", "newline"),
        ] {
            let error = text.parse::<PlayerSpec>().unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
