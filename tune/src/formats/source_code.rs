//! Tables of values as source code or CSV.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::weights::Table;

/// A board has a rank on each line.
const VALUES_PER_LINE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    C,
    Cpp,
    Rust,
    Csv,
}

pub fn export(tables: &[Table], format: Format) -> Result<String> {
    let whole =
        tables.iter().flat_map(|table| table.lanes.iter().flatten()).all(|value| value.fract() == 0.0);
    let c_type = if whole { "int" } else { "double" };
    let c = |qualifiers: &str, name: &str, len: Option<usize>| {
        format!("{qualifiers} {c_type} {name}{}", len.map_or(String::new(), |len| format!("[{len}]")))
    };
    let rust = |name: &str, len: Option<usize>| {
        let number = if whole { "i32" } else { "f64" };
        format!("pub const {name}: {}", len.map_or(number.to_owned(), |len| format!("[{number}; {len}]")))
    };
    match format {
        Format::C => source(tables, whole, ['{', '}'], |name, len| c("static const", name, len)),
        Format::Cpp => source(tables, whole, ['{', '}'], |name, len| c("inline constexpr", name, len)),
        Format::Rust => source(tables, whole, ['[', ']'], rust),
        Format::Csv => csv(tables),
    }
}

fn source(
    tables: &[Table],
    whole: bool,
    [open, close]: [char; 2],
    declare: impl Fn(&str, Option<usize>) -> String,
) -> Result<String> {
    let mut text = String::new();
    let mut taken = HashMap::new();
    for table in tables {
        if !table.about.is_empty() {
            // A backslash at the end of a C comment would swallow the next line.
            text += &format!("// {}\n", table.about.replace(|c: char| c.is_control() || c == '\\', " "));
        }
        for (key, values) in table.keyed_lanes() {
            let name = identifier(&if table.is_tapered() {
                format!("{}_{key}", table.name)
            } else {
                table.name.clone()
            });
            if let Some(other) = taken.insert(name.clone(), &table.name) {
                bail!(
                    "{other} and {} would both be called {name}\n  rename one, or export as csv",
                    table.name
                );
            }
            let numbers: Vec<_> = values
                .iter()
                .map(|value| if whole { format!("{value}") } else { format!("{value:?}") })
                .collect();
            let value =
                if table.is_array { format!("{open}{}{close}", rows(&numbers)) } else { numbers.concat() };
            text += &format!("{} = {value};\n", declare(&name, table.size()));
        }
    }
    Ok(text)
}

fn rows(numbers: &[String]) -> String {
    if numbers.len() <= VALUES_PER_LINE {
        return numbers.join(", ");
    }
    let width = numbers.iter().map(String::len).max().unwrap_or_default();
    let row = |row: &[String]| {
        row.iter().fold("\n   ".to_owned(), |line, number| format!("{line} {number:>width$},"))
    };
    numbers.chunks(VALUES_PER_LINE).map(row).collect::<String>() + "\n"
}

/// Upper case, which no keyword is: `pst[1]_mg` becomes `PST_1_MG`. Compilers differ on what else is a letter, so
/// `x²` becomes `X_UB2`.
fn identifier(name: &str) -> String {
    let in_ascii = |c: char| if c.is_ascii() { c.to_string() } else { format!("_u{:x}_", u32::from(c)) };
    let name: String = name.chars().map(in_ascii).collect();
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_").to_uppercase();
    if name.starts_with(char::is_alphabetic) { name } else { format!("W_{name}") }
}

fn csv(tables: &[Table]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["name", "value"])?;
    for table in tables {
        // A spreadsheet would take such a name for a formula.
        let quote = if table.name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        for index in 0..table.size().unwrap_or(1) {
            let element = if table.is_array { format!("[{index}]") } else { String::new() };
            for (key, values) in table.keyed_lanes() {
                let lane = if table.is_tapered() { format!(".{key}") } else { String::new() };
                writer.write_record([
                    format!("{quote}{}{element}{lane}", table.name),
                    values[index].to_string(),
                ])?;
            }
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str, is_array: bool, lanes: &[&[f64]]) -> Table {
        Table {
            name: name.into(),
            about: String::new(),
            is_array,
            lanes: lanes.iter().map(|lane| lane.to_vec()).collect(),
        }
    }

    #[test]
    fn each_format_has_its_spelling() {
        let tables = [table("pst[1]", true, &[&[1.0, -2.0], &[3.0, 4.0]]), table("if", false, &[&[5.0]])];
        let text = |format| export(&tables, format).unwrap();
        assert_eq!(
            text(Format::C),
            "static const int PST_1_MG[2] = {1, -2};\nstatic const int PST_1_EG[2] = {3, 4};\nstatic const int IF = 5;\n"
        );
        assert!(text(Format::Cpp).starts_with("inline constexpr int PST_1_MG[2] = {1, -2};\n"));
        assert!(
            text(Format::Rust).ends_with("pub const PST_1_EG: [i32; 2] = [3, 4];\npub const IF: i32 = 5;\n")
        );
        assert_eq!(
            text(Format::Csv),
            "name,value\npst[1][0].mg,1\npst[1][0].eg,3\npst[1][1].mg,-2\npst[1][1].eg,4\nif,5\n"
        );
    }

    #[test]
    fn fractions_make_floats_and_clashing_names_are_refused() {
        let floats = export(&[table("a", true, &[&[1.0, 0.5]])], Format::Rust).unwrap();
        assert_eq!(floats, "pub const A: [f64; 2] = [1.0, 0.5];\n");
        assert_eq!(["x²", "ü_1"].map(identifier), ["X_UB2", "UFC_1"]);
        let clash = [table("a_mg", false, &[&[1.0]]), table("a", false, &[&[1.0], &[2.0]])];
        assert!(export(&clash, Format::C).unwrap_err().to_string().contains("both be called A_MG"));
    }
}
