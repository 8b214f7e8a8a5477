//! weather-factory's `config.json` and `state.json`, or a plain object of names and values.

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::value::RawValue;
use temper_params::Members;

use super::config::{Config, Format, Kind, Range, Row};
use super::parameter::{Parameter, USUAL_R_END, spelt};

const EXPECTED: &str = r#"expected {"Name": {"value": 75, "min_value": 20, "max_value": 200, "step": 10}}"#;

/// weather-factory probes `step / games^0.102` to each side, so `step` is the first probe and not the last.
/// This is their ratio after 50,000 games.
const STEP_PER_C_END: f64 = 3.0;
const STEP_DIGITS: usize = 12;

fn is_comment(line: &str) -> bool {
    ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

pub fn is_json(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line));
    first.is_some_and(|line| line.starts_with('{') || line == "[" || line.starts_with("[{"))
}

pub fn read(config: &mut Config, text: &str) -> Result<()> {
    let lines: Vec<&str> = text.lines().map(|line| if is_comment(line) { "" } else { line }).collect();
    let text = lines.join("\n");
    let Members(members) = serde_json::from_str(&text).map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        anyhow!("{}: {cause}\n  {EXPECTED}", config.place(error.line() as u64))
    })?;
    let entries = match members.iter().find(|(key, _)| key == "uci_params") {
        Some((_, list)) => saved_state(list).with_context(|| format!("{}: uci_params", config.source))?,
        None => members,
    };
    let (mut line, mut counted) = (1, 0);
    for (name, raw) in entries {
        let offset = raw.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count() as u64;
        counted = offset;
        let row = row(line, name.trim(), raw).with_context(|| format!("{}: {name}", config.place(line)))?;
        let format = row.range.map(|_| Format::WeatherFactory);
        config.push(row, format)?;
    }
    Ok(())
}

/// A saved state lists the parameters, each with its name inside.
fn saved_state(list: &RawValue) -> Result<Vec<(String, &RawValue)>> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let entries: Vec<&RawValue> = serde_json::from_str(list.get())?;
    entries.into_iter().map(|raw| Ok((serde_json::from_str::<Named>(raw.get())?.name, raw))).collect()
}

fn row(line: u64, name: &str, raw: &RawValue) -> Result<Row> {
    let name = name.to_owned();
    let Ok(Members(members)) = serde_json::from_str(raw.get()) else {
        let (value, whole) = number(raw)?;
        return Ok(Row { line, name, value, kind: Kind::Unstated { whole }, range: None });
    };
    let field = |key: &str| {
        let mut found = members.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
        match (found.next(), found.next()) {
            (Some((_, raw)), None) => number(raw).context(key.to_owned()),
            (None, _) => bail!("\"{key}\" is missing\n  {EXPECTED}"),
            _ => bail!("\"{key}\" is there twice"),
        }
    };
    let (value, min, max) = (field("value")?, field("min_value")?, field("max_value")?);
    let step = field("step")?.0;
    let range = Some(Range { min: min.0, max: max.0, c_end: step / STEP_PER_C_END, r_end: USUAL_R_END });
    // weather-factory sends only integers, though its own values have decimals.
    let kind = if min.1 && max.1 && step >= 1.0 { Kind::Int } else { Kind::Unstated { whole: false } };
    Ok(Row { line, name, value: value.0, kind, range })
}

/// A number, even in quotes, and whether it is written as a whole one.
fn number(raw: &RawValue) -> Result<(f64, bool)> {
    const SHOWN: usize = 40;
    let text = raw.get().trim_matches('"').trim();
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    let number = number.with_context(|| format!("{:.SHOWN$} is not a number\n  {EXPECTED}", raw.get()))?;
    Ok((number, number.fract() == 0.0 && !text.contains('.')))
}

pub fn write(parameters: &[Parameter]) -> String {
    let member = |parameter: &Parameter| {
        let [value, min, max] =
            [parameter.start, parameter.min, parameter.max].map(|value| spelt(parameter, value));
        let name = serde_json::Value::from(parameter.name.as_str());
        // Rounded, so that a step comes back as it was written.
        let step = format!("{:.STEP_DIGITS$e}", parameter.c_end * STEP_PER_C_END);
        let step: f64 = step.parse().expect("it is a number");
        format!(r#"    {name}: {{"value": {value}, "min_value": {min}, "max_value": {max}, "step": {step}}}"#)
    };
    format!("{{\n{}\n}}\n", parameters.iter().map(member).collect::<Vec<_>>().join(",\n"))
}
