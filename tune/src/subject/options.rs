//! What games can tune in an engine: its own search values, or the numbers among its UCI options.

use anyhow::{Context, Result, bail, ensure};
use temper_params::Glob;

use super::param::Param;
use super::source::{CONFIG_FILE, SearchRange};
use super::version::Version;
use crate::games::{EngineInfo, OptionKind, Player, is_setup_option};

impl Version {
    /// `info` is what the `player` of this version declares, and `only` has the user's globs.
    pub fn tunable_by_games(
        &self,
        player: &Player,
        info: &EngineInfo,
        only: &[String],
    ) -> Result<Vec<Param>> {
        match self {
            Self::Set(_) => Ok(self.params()),
            Self::Source(source) if !source.config.search.is_empty() => {
                let constants = self.params().into_iter().filter(|it| it.is_of_search).map(Ok);
                constants
                    .chain(
                        source.config.search_options().map(|(name, range)| listed_option(name, range, info)),
                    )
                    .collect()
            }
            _ if only.is_empty() => bail!(
                "{CONFIG_FILE} names nothing for SPSA\n  \
                 under [search], give each constant or UCI option its range: \"src/search.c:FUTILITY_MARGIN\" = [50, 300]"
            ),
            _ => spin_options(player, info, only),
        }
    }

    /// The names of those that have no place in the engine's files, so that no new value can be written.
    pub fn unwritable_options(&self) -> Vec<String> {
        let Self::Source(source) = self else { return Vec::new() };
        source.config.search_options().map(|(name, _)| name.to_owned()).collect()
    }
}

fn listed_option(
    name: &str,
    SearchRange { ends: range, step }: SearchRange,
    info: &EngineInfo,
) -> Result<Param> {
    let option =
        info.option(name).with_context(|| format!("[search] in {CONFIG_FILE}; a constant is FILE:NAME"))?;
    let (is_integer, value) = match &option.kind {
        OptionKind::Spin { default, .. } => (true, *default as f64),
        OptionKind::Text { default } if let Ok(value) = default.parse() => (false, value),
        _ => bail!("the option {:?} does not take a number", option.name),
    };
    info.check_range(name, range).map(|()| Param { step, ..Param::option(name, value, range, is_integer) })
}

fn spin_options(player: &Player, info: &EngineInfo, only: &[String]) -> Result<Vec<Param>> {
    let mut spins = Vec::new();
    for option in &info.options {
        let (name, is_named) = (&option.name, only.iter().any(|it| it.eq_ignore_ascii_case(&option.name)));
        let matches = |pattern: &str| Glob::new(&pattern.to_lowercase()).matches(&name.to_lowercase());
        match option.kind {
            OptionKind::Spin { default, min, max } if min < max && (is_named || !is_setup_option(name)) => {
                let value = player.option(name).and_then(|value| value.parse().ok()).unwrap_or(default);
                spins.push(Param::option(name, value as f64, [min as f64, max as f64], true));
            }
            OptionKind::Spin { min, max, .. } if min < max && only.iter().any(|it| matches(it)) => {
                log::info!("note: {name} is set-up, and is tuned only if --only names it in full");
            }
            _ => ensure!(
                !is_named,
                "{name:?} is not a spin option with a range\n  give it one in a --config file"
            ),
        }
    }
    Ok(spins)
}
