//! The arguments of fastchess or cutechess-cli, as our flags, with that tool's defaults spelt out.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use anyhow::{Context, Result, bail, ensure};

use super::arguments::{Argument, number, switch};
use super::dialect::Dialect::{self, Cutechess, Fastchess};
use super::engine::Engine;

/// They change only what is printed, or what the tool saves for itself.
const PASSED_OVER: &str = "-output -report -scoreinterval -outcomeinterval -resultformat -debug -event -site \
    -bookmode -autosaveinterval -crc32 -testEnv -show-latency -check-mate-pvs";
const PGN_DETAILS: &str = "notation nodes seldepth nps hashfull tbhits pv timeleft latency min fi match_line";
/// Under a node or depth limit, both tools wait for ever.
const MOVE_TIMEOUT_SECONDS: u32 = 1_000_000;
/// What fastchess takes `-rounds 0` for.
const ROUNDS_OF_AN_OPEN_SPRT: u64 = 500_000;

#[derive(Default, PartialEq)]
pub struct Translation {
    pub players: Vec<String>,
    /// Each with its value, if it takes one.
    pub flags: Vec<(&'static str, Option<String>)>,
    pub passed_over: Vec<String>,
    pub notes: Vec<&'static str>,
}

/// Takes the arguments in order, as the tools do.
struct Translator {
    dialect: Dialect,
    out: Translation,
    rounds: u64,
    games: u64,
    /// cutechess-cli's. In fastchess, `-repeat` is another name for `-games`.
    repeat: u64,
    has_round_policy: bool,
    is_gauntlet: bool,
    seeds: usize,
    overwritten: Vec<&'static str>,
    /// They go to every player.
    player_keys: Vec<String>,
}

pub fn translate(arguments: &[Argument], dialect: Dialect) -> Result<Translation> {
    let (rounds, games) = if dialect == Fastchess { (2, 2) } else { (1, 1) };
    let mut translator = Translator {
        dialect,
        out: Translation::default(),
        rounds,
        games,
        repeat: 1,
        has_round_policy: false,
        is_gauntlet: false,
        seeds: 1,
        overwritten: Vec::new(),
        player_keys: Vec::new(),
    };
    translator.set("--threads", 1);
    translator.set("--stop-on", "crash");
    for argument in arguments {
        translator.take(argument).with_context(|| argument.name.clone())?;
    }
    translator.add_players(arguments)?;
    translator.add_schedule()?;
    translator.finish()
}

impl Translator {
    fn set(&mut self, flag: &'static str, value: impl ToString) {
        self.unset(flag);
        self.out.flags.push((flag, Some(value.to_string())));
    }

    fn set_if(&mut self, flag: &'static str, value: Option<impl ToString>) {
        value.into_iter().for_each(|value| self.set(flag, value));
    }

    fn turn_on(&mut self, flag: &'static str) {
        self.unset(flag);
        self.out.flags.push((flag, None));
    }

    fn unset(&mut self, flag: &str) {
        self.out.flags.retain(|(name, _)| *name != flag);
    }

    fn has(&self, flag: &str) -> bool {
        self.out.flags.iter().any(|(name, _)| *name == flag)
    }

    fn take(&mut self, argument: &Argument) -> Result<()> {
        let positive = || argument.number().map(NonZeroU64::get);
        match argument.name.as_str() {
            // We never limit the games at once to the cores.
            "-engine" | "-each" | "-force-concurrency" => {}
            "-rounds" => self.rounds = argument.number()?,
            "-startup-ms" | "-ucinewgame-ms" | "-ping-ms" => {
                self.player_keys.push(format!("@{}={}", &argument.name[1..], positive()?));
            }
            // Older versions of fastchess have it. Without --seed, ours is fresh.
            "-randomseed" => self.unset("--seed"),
            "-games" => self.games = positive()?,
            "-repeat" => {
                let times = if argument.words.is_empty() { 2 } else { positive()? };
                *(if self.dialect == Fastchess { &mut self.games } else { &mut self.repeat }) = times;
            }
            "-tournament" => match argument.value()? {
                kind @ ("gauntlet" | "roundrobin" | "round-robin") => self.is_gauntlet = kind == "gauntlet",
                other => bail!("tune match plays round robins and gauntlets, and no {other}"),
            },
            "-seeds" => self.seeds = argument.number::<usize>()?.max(1),
            "-noswap" => self.turn_on("--no-swap"),
            "-reverse" => self.turn_on("--reverse"),
            "-concurrency" => self.set("--threads", threads(argument.number()?)),
            "-use-affinity" => self.set("--affinity", argument.words.first().map_or("all", String::as_str)),
            "-srand" => self.set("--seed", argument.number::<u64>()?),
            "-recover" => self.set("--stop-on", "nothing"),
            "-ratinginterval" => self.set_if("--print-every", NonZeroU64::new(argument.number()?)),
            "-variant" => match argument.value()? {
                "standard" => {}
                "fischerandom" => self.turn_on("--chess960"),
                other => bail!("tune match plays standard and fischerandom, and no {other}"),
            },
            "-openings" => self.take_openings(argument)?,
            "-sprt" => self.take_sprt(argument)?,
            "-draw" | "-resign" | "-maxmoves" | "-tb" | "-tbpieces" | "-tbignore50" => {
                self.take_adjudication(argument)?
            }
            "-pgnout" => self.take_output(argument, "--pgn", "pgn")?,
            "-epdout" => self.take_output(argument, "--epd", "epd")?,
            "-log" => self.take_log(argument)?,
            "-wait" => self.set("--wait", argument.number::<u64>()?),
            "-tbadjudicate" => {
                ensure!(argument.value()? == "BOTH", "tune match takes every result of the tables")
            }
            "-config" if argument.pairs().any(|(key, _)| key == "file") => {
                bail!("tune match cannot read that file; it continues its own runs with --resume RUN")
            }
            name if name == "-config" || PASSED_OVER.split(' ').any(|known| known == name) => {
                self.out.passed_over.push(name.to_owned());
            }
            _ => bail!("tune match has nothing that does this"),
        }
        Ok(())
    }

    fn take_openings(&mut self, argument: &Argument) -> Result<()> {
        let [file, format, order, plies, start, policy] =
            argument.values(["file", "format", "order", "plies", "start", "policy"])?;
        self.set("--book", file.context("it needs file=")?);
        // A book's content says which of the two it is.
        ensure!(matches!(format, None | Some("epd" | "pgn")), "format= takes epd or pgn");
        match order {
            None | Some("sequential") => self.turn_on("--no-shuffle"),
            Some("random") => self.unset("--no-shuffle"),
            Some(_) => bail!("order= takes sequential or random"),
        }
        self.set_if("--book-plies", plies.filter(|plies| *plies != "-1").map(number::<usize>).transpose()?);
        self.set_if("--book-start", start.map(number::<NonZeroUsize>).transpose()?);
        ensure!(
            matches!(policy, None | Some("default" | "encounter" | "round")),
            "policy= takes default, encounter or round"
        );
        self.has_round_policy = policy == Some("round");
        Ok(())
    }

    fn take_sprt(&mut self, argument: &Argument) -> Result<()> {
        let [elo0, elo1, alpha, beta, model] = argument.values(["elo0", "elo1", "alpha", "beta", "model"])?;
        let [elo0, elo1] = [elo0, elo1].map(|elo| number::<f64>(elo.unwrap_or("0")));
        self.set("--sprt", format!("{},{}", elo0?, elo1?));
        self.set_if("--alpha", alpha.map(number::<f64>).transpose()?);
        self.set_if("--beta", beta.map(number::<f64>).transpose()?);
        match model.unwrap_or(if self.dialect == Fastchess { "normalized" } else { "logistic" }) {
            model @ ("normalized" | "logistic") => self.set("--model", model),
            other => bail!("tune match has the models normalized and logistic, and no {other}"),
        }
        Ok(())
    }

    fn take_adjudication(&mut self, argument: &Argument) -> Result<()> {
        let whole = |value: Option<&str>, default| value.map_or(Ok(default), number::<u32>);
        match argument.name.as_str() {
            "-draw" => {
                let [from, moves, score] = argument.values(["movenumber", "movecount", "score"])?;
                let (from, moves, score) = (whole(from, 0)?, whole(moves, 1)?, whole(score, 0)?);
                if self.dialect == Cutechess && from == 0 {
                    self.out.notes.push("as in cutechess-cli, -draw movenumber=0 adjudicates no draw");
                } else {
                    ensure!(
                        moves > 0,
                        "movecount= must be above 0; for a draw at a fixed move, use -maxmoves"
                    );
                    self.set("--draw", format!("{from},{moves},{score}"));
                }
            }
            "-resign" => {
                let [moves, score, two_sided] = argument.values(["movecount", "score", "twosided"])?;
                let (moves, score) = (whole(moves, 1)?, whole(score, 0)?);
                let sides = match (switch(two_sided, false)?, self.dialect) {
                    (false, _) => ",one-sided",
                    (true, Fastchess) => ",any-sign",
                    (true, Cutechess) => "",
                };
                if self.dialect == Fastchess || moves > 0 {
                    ensure!(moves > 0 && score > 0, "movecount= and score= must be above 0");
                    self.set("--resign", format!("{moves},{score}{sides}"));
                }
            }
            "-maxmoves" => self.set_if("--max-moves", NonZeroU32::new(argument.number()?)),
            "-tb" => {
                let folders = argument.value()?.split(';').flat_map(std::env::split_paths);
                let folders = folders.map(|folder| folder.display().to_string()).filter(|it| !it.is_empty());
                self.out.flags.extend(folders.map(|folder| ("--syzygy", Some(folder))));
            }
            "-tbpieces" => self.set_if("--syzygy-pieces", NonZeroU32::new(argument.number()?)),
            _ => self.turn_on("--syzygy-ignore-50"),
        }
        Ok(())
    }

    fn take_output(&mut self, argument: &Argument, flag: &'static str, kind: &'static str) -> Result<()> {
        self.set(flag, format!("fastchess_{}.{kind}", jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S")));
        for (at, (word, (key, value))) in argument.words.iter().zip(argument.pairs()).enumerate() {
            match key {
                _ if at == 0 && key == word => self.set(flag, word),
                "file" => self.set(flag, value),
                "append" => self.overwritten.extend((!switch(Some(value), true)?).then_some(kind)),
                _ if value == "false" || word == "notation=san" => {}
                _ if kind == "pgn" && PGN_DETAILS.split(' ').any(|known| known == key) => {
                    self.out.passed_over.push(format!("{} {word}", argument.name));
                }
                _ => bail!("{word} is not one of its settings"),
            }
        }
        Ok(())
    }

    fn take_log(&mut self, argument: &Argument) -> Result<()> {
        let [file, level, append, compress, _, talk] =
            argument.values(["file", "level", "append", "compress", "realtime", "engine"])?;
        let Some(file) = file else { return Ok(()) };
        self.set("--log", file);
        if !switch(talk, false)? {
            self.turn_on("--log-warnings-only");
        }
        self.overwritten.extend((!switch(append, true)?).then_some("log"));
        self.out
            .passed_over
            .extend(level.filter(|level| *level != "warn").map(|level| format!("-log level={level}")));
        self.out.passed_over.extend(switch(compress, false)?.then(|| "-log compress=true".to_owned()));
        Ok(())
    }

    /// `-each` overrides an engine's own words, wherever it stands.
    fn add_players(&mut self, arguments: &[Argument]) -> Result<()> {
        let named = |name| arguments.iter().filter(move |it| it.name == name).map(|it| &it.words);
        let (mut names, mut margins) = (Vec::new(), Vec::new());
        for words in named("-engine") {
            let mut engine = Engine::new(words.iter().chain(named("-each").flatten()), self.dialect)?;
            names.push(engine.name.clone());
            let namesakes = names.iter().filter(|name| **name == engine.name).count();
            engine
                .name
                .iter_mut()
                .filter(|_| namesakes > 1)
                .for_each(|name| *name += &format!("_{namesakes}"));
            margins.push(engine.time_margin);
            self.out.players.push(engine.player(&self.player_keys)?);
            self.out.passed_over.append(&mut engine.passed_over);
        }
        ensure!(margins.len() >= 2, "a match needs -engine twice or more");
        ensure!(
            margins.iter().all(|margin| *margin == margins[0]),
            "timemargin= must be the same for every engine"
        );
        self.set("--time-margin", margins[0]);
        Ok(())
    }

    fn add_schedule(&mut self) -> Result<()> {
        let is_tournament = self.out.players.len() > 2;
        ensure!(!is_tournament || !self.has("--sprt"), "-sprt compares two engines");
        if self.rounds == 0 {
            ensure!(
                self.dialect == Fastchess && self.has("--sprt"),
                "-rounds: 0 is only for fastchess's -sprt"
            );
            self.rounds = ROUNDS_OF_AN_OPEN_SPRT;
        }
        if self.dialect == Fastchess && self.games > 2 {
            ensure!(self.rounds <= 2, "-games: fastchess plays at most two games a round");
            std::mem::swap(&mut self.games, &mut self.rounds);
        }
        // cutechess-cli then takes a new opening at each meeting, even if the last was played only once.
        let starts_afresh = is_tournament || self.has_round_policy;
        let is_paired = match (self.dialect, self.repeat, self.games) {
            (Fastchess, _, games) => games == 2,
            (Cutechess, 1, _) => false,
            (Cutechess, _, 1) if starts_afresh => false,
            (Cutechess, 2, games) if !starts_afresh || games.is_multiple_of(2) => true,
            (Cutechess, 2, _) => bail!("-repeat: it needs an even -games here"),
            (Cutechess, ..) => bail!("-repeat: tune match plays an opening once or twice"),
        };
        self.set("--games", self.games.saturating_mul(self.rounds));
        self.set("--next-opening", if is_paired { "pair" } else { "game" });
        if !is_tournament {
            return Ok(());
        }
        match self.is_gauntlet {
            true => self.set("--seeds", self.seeds),
            false => self.set("--tournament", "round-robin"),
        }
        ensure!(
            self.dialect == Fastchess || !self.is_gauntlet || self.seeds == 1,
            "-seeds: in tune match the seeds also meet each other; --as fastchess has that meaning"
        );
        // fastchess keeps only as many openings as there are rounds.
        if self.dialect == Fastchess && is_paired && self.has("--book") {
            self.set("--book-size", self.rounds);
        }
        let keeps_order = self.games == 2 && (self.dialect == Fastchess || self.is_gauntlet);
        self.out.notes.extend(
            (!keeps_order).then_some("the pairings come in another order, and so get other openings"),
        );
        Ok(())
    }

    fn finish(mut self) -> Result<Translation> {
        if !self.has("--book") {
            ensure!(!self.has("--chess960"), "-variant fischerandom: it needs a book, given by -openings");
            self.turn_on("--start-position");
        }
        if !self.has("--syzygy") {
            ["--syzygy-pieces", "--syzygy-ignore-50"].iter().for_each(|flag| self.unset(flag));
        }
        if self.dialect == Cutechess && (self.has("--draw") || self.has("--max-moves")) {
            self.turn_on("--count-from-start");
        }
        // fastchess counts its interval in pairs.
        let is_in_pairs = self.dialect == Fastchess && self.games == 2;
        if let Some((_, Some(every))) =
            self.out.flags.iter_mut().find(|(flag, _)| is_in_pairs && *flag == "--print-every")
        {
            *every = number::<u64>(every)?.saturating_mul(2).to_string();
        }
        self.set_if("--overwrite", Some(self.overwritten.join(",")).filter(|kinds| !kinds.is_empty()));
        self.set("--move-timeout", MOVE_TIMEOUT_SECONDS);
        ["--no-adjudication", "--allow-duplicates", "--skip-bad-options"]
            .iter()
            .for_each(|flag| self.turn_on(flag));
        self.out.passed_over.dedup();
        Ok(self.out)
    }
}

/// A count of 0 or less leaves that many cores free.
fn threads(count: i64) -> i64 {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get) as i64;
    if count > 0 { count } else { cores.saturating_add(count).max(1) }
}
