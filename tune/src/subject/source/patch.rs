//! Changes a table inside the compiled program, which takes a millisecond where a build may take a minute.
//!
//! A build with marked values shows where each table lies. It is trusted only if, with the true values patched back
//! in, it gives exactly the evals of the true build.

use std::collections::HashMap;

use anyhow::Result;
use rand::Rng;

use super::eval::Fens;
use super::numbers::{Files, Source};
use super::scratch::Scratch;
use crate::formats::code::NumberTable;
use crate::io::seeds;

/// Shorter runs of bytes turn up by chance.
const MIN_BYTES: usize = 8;
const MAX_MARK: i32 = 9;
const NAMES_SHOWN: usize = 3;
const ENCODINGS: [Encoding; 8] = [
    Encoding::Packed { bytes: 4, eg_is_high: true },
    Encoding::Packed { bytes: 4, eg_is_high: false },
    Encoding::Packed { bytes: 8, eg_is_high: true },
    Encoding::Packed { bytes: 8, eg_is_high: false },
    Encoding::Plain { bytes: 8 },
    Encoding::Plain { bytes: 4 },
    Encoding::Plain { bytes: 2 },
    Encoding::Plain { bytes: 1 },
];

type Values = HashMap<String, f64>;

#[derive(Clone, Copy)]
enum Encoding {
    Plain {
        bytes: usize,
    },
    /// A pair in one integer, as `(eg << 16) + mg`.
    Packed {
        bytes: usize,
        eg_is_high: bool,
    },
}

/// A program, and where some of its tables lie.
pub struct Image {
    program: String,
    files: Files,
    bytes: Vec<u8>,
    places: Vec<Place>,
}

struct Place {
    table: String,
    elements: Vec<String>,
    encoding: Encoding,
    offsets: Vec<usize>,
}

impl Encoding {
    fn encode(self, elements: &[String], values: &Values) -> Vec<u8> {
        let numbers: Vec<_> = elements.iter().map(|name| values[name] as i64).collect();
        let (numbers, bytes) = match self {
            Self::Plain { bytes } => (numbers, bytes),
            Self::Packed { bytes, eg_is_high } => {
                let high = usize::from(eg_is_high);
                (
                    numbers
                        .chunks_exact(2)
                        .map(|pair| (pair[high] << (4 * bytes)) + pair[1 - high])
                        .collect(),
                    bytes,
                )
            }
        };
        numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(bytes)).collect()
    }
}

impl Place {
    fn find(table: &NumberTable, marked: &Values, program: &[u8]) -> Option<Self> {
        let elements: Vec<_> = table.elements().map(|element| element.0).collect();
        let suits = |encoding: &Encoding| table.is_paired || matches!(encoding, Encoding::Plain { .. });
        let (encoding, offsets) = ENCODINGS.into_iter().filter(suits).find_map(|encoding| {
            let wanted = Some(encoding.encode(&elements, marked)).filter(|bytes| bytes.len() >= MIN_BYTES)?;
            let offsets: Vec<_> = memchr::memmem::find_iter(program, &wanted).collect();
            (!offsets.is_empty()).then_some((encoding, offsets))
        })?;
        Some(Self { table: table.name.clone(), elements, encoding, offsets })
    }
}

impl Image {
    pub fn holds(&self, table: &str) -> bool {
        self.places.iter().any(|place| place.table == table)
    }

    /// Gives the copy this program, with `values` in its tables.
    pub fn install(&self, scratch: &mut Scratch, values: &Values) -> Result<()> {
        self.install_only(&self.places, scratch, values)
    }

    fn install_only(&self, places: &[Place], scratch: &mut Scratch, values: &Values) -> Result<()> {
        let mut bytes = self.bytes.clone();
        for place in places {
            let new = place.encoding.encode(&place.elements, values);
            place.offsets.iter().for_each(|&at| bytes[at..at + new.len()].copy_from_slice(&new));
        }
        scratch.build_once(&self.files)?;
        scratch.install(&self.program, &bytes)
    }
}

/// Images that between them hold as many of `tables` as can be patched. The source with `values` gives `evals`,
/// once multiplied by `unit`. It says which tables are left to builds, which take far longer.
pub fn images(
    scratch: &mut Scratch,
    source: &Source,
    values: &Values,
    mut tables: Vec<&NumberTable>,
    truth: (&Fens, &[f32], f32),
) -> Result<Vec<Image>> {
    tables.retain(|table| table.is_array);
    scratch.build_once(&source.files)?;
    let (images, cause) = match scratch.eval_program() {
        None => (Vec::new(), "no compiled program prints the evals".to_owned()),
        Some(program) => match scratch.ensure_patchable(&program) {
            Err(error) => (Vec::new(), format!("{error:#}")),
            Ok(()) => (
                find_images(scratch, source, values, tables.clone(), truth, program)?,
                "patching the program does not give the true evals for them".to_owned(),
            ),
        },
    };
    let left = tables.iter().filter(|table| !images.iter().any(|image| image.holds(&table.name)));
    let names: Vec<_> = left.map(|table| table.name.as_str()).collect();
    if !names.is_empty() {
        let more = if names.len() > NAMES_SHOWN {
            format!(" and {} more", names.len() - NAMES_SHOWN)
        } else {
            String::new()
        };
        log::info!(
            "note: each probe of {}{more} takes a build, as {cause}",
            names[..names.len().min(NAMES_SHOWN)].join(", ")
        );
    }
    Ok(images)
}

fn find_images(
    scratch: &mut Scratch,
    source: &Source,
    values: &Values,
    mut tables: Vec<&NumberTable>,
    (fens, evals, unit): (&Fens, &[f32], f32),
    program: String,
) -> Result<Vec<Image>> {
    tables.retain(|table| table.elements().all(|(_, number)| number.decimals.is_none()));
    let (mut groups, mut images, mut random) = (vec![tables], Vec::new(), seeds::stream(seeds::FIXED, 0));
    while let Some(mut group) = groups.pop() {
        if group.is_empty() {
            continue;
        }
        let mut marked = values.clone();
        for (name, number) in group.iter().flat_map(|table| table.elements()) {
            let mark = f64::from(random.random_range(-MAX_MARK..=MAX_MARK));
            marked.entry(name).and_modify(|value| *value = number.nearest(*value + mark));
        }
        scratch.build(&source.files_with(&marked))?;
        let bytes = std::fs::read(scratch.dir.join(&program))?;
        let places = group.iter().filter_map(|table| Place::find(table, &marked, &bytes)).collect();
        let mut image = Image { program: program.clone(), files: source.files.clone(), bytes, places };
        let marked_evals = scratch.evals_if_sound(fens)?;
        image.install(scratch, values)?;
        if scratch
            .evals_if_sound(fens)?
            .is_some_and(|patched| patched.iter().map(|eval| eval * unit).eq(evals.iter().copied()))
        {
            images.push(image);
            continue;
        }
        // A compiler often folds a short table into the code, and leaves a copy that nothing reads.
        for place in std::mem::take(&mut image.places) {
            image.install_only(std::slice::from_ref(&place), scratch, values)?;
            if scratch.evals_if_sound(fens)?.is_some_and(|patched| Some(patched) != marked_evals) {
                image.places.push(place);
            }
        }
        let before = group.len();
        group.retain(|table| image.holds(&table.name));
        if group.len() < before {
            groups.push(group);
        } else if before > 1 {
            groups.extend([group.split_off(before / 2), group]);
        }
    }
    Ok(images)
}
