//! The sum of v vᵀ over many sparse vectors: the curvature matrix, and the middle of the sandwich.

use multiversion::multiversion;
use ndarray::Array2;
use rayon::prelude::*;

use crate::texel::data::sparse::Quad;
use crate::texel::model::Model;

/// For each thread: batches in memory at once, and bands of the matrix to share out.
const BATCHES_PER_THREAD: usize = 8;
const BANDS_PER_THREAD: usize = 3;
/// Transposing in squares of this side keeps both in the cache.
const TILE: usize = 32;

/// A slot's entries in a sparse vector. A slot with one weight has it all in the first lane.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub slot: u32,
    pub lanes: [f64; 2],
}

/// Four entries. Zeros fill up a vector's last.
struct Entries {
    slots: Quad,
    lanes: [[f64; 2]; Quad::LEN],
}

/// Where an entry is: its vector's first `Entries`, its own, and its place in that.
#[derive(Clone, Copy, Default)]
struct Place {
    first: u32,
    own: u32,
    index: u8,
}

/// Sparse vectors, end to end.
#[derive(Default)]
pub struct Vectors {
    entries: Vec<Entries>,
    places: Vec<(u16, Place)>,
}

impl Vectors {
    pub fn push(&mut self, vector: &[Entry]) {
        let first = self.entries.len() as u32;
        for entries in vector.chunks(Quad::LEN) {
            let (mut slots, mut lanes) = ([0, 0, 0, 0], [[0.0; 2]; Quad::LEN]);
            for (index, entry) in entries.iter().enumerate() {
                (slots[index], lanes[index]) = (entry.slot as u16, entry.lanes);
                self.places.push((
                    slots[index],
                    Place { first, own: self.entries.len() as u32, index: index as u8 },
                ));
            }
            self.entries.push(Entries { slots: Quad::new(slots), lanes });
        }
    }
}

/// Vectors, with their places sorted by slot.
struct Batch {
    entries: Vec<Entries>,
    places: Vec<Place>,
    first_place: Vec<u32>,
}

impl Batch {
    fn new(vectors: Vectors, slots: usize) -> Self {
        let mut first_place = vec![0; slots + 1];
        vectors.places.iter().for_each(|&(slot, _)| first_place[usize::from(slot) + 1] += 1);
        (0..slots).for_each(|slot| first_place[slot + 1] += first_place[slot]);
        let mut next = first_place.clone();
        let mut places = vec![Place::default(); vectors.places.len()];
        for (slot, place) in vectors.places {
            let next = &mut next[usize::from(slot)];
            places[*next as usize] = place;
            *next += 1;
        }
        Self { entries: vectors.entries, places, first_place }
    }
}

/// The symmetric matrix over all weights. `vectors` turns one of `jobs` into a few hundred vectors.
pub fn gram<T: Sync>(model: &Model, jobs: &[T], vectors: impl Fn(&T) -> Vectors + Sync) -> Array2<f64> {
    let slots = model.slots.len();
    assert!(slots <= usize::from(u16::MAX));
    // Each pair of entries is added on one side of the diagonal only, whichever it falls on.
    let mut cells = vec![Cell::default(); slots * slots];
    // Every cell takes the vectors in order, however the work is divided.
    let threads = rayon::current_num_threads();
    let band = slots.div_ceil(threads * BANDS_PER_THREAD);
    for jobs in jobs.chunks(threads * BATCHES_PER_THREAD) {
        let batches: Vec<_> = jobs.par_iter().map(|job| Batch::new(vectors(job), slots)).collect();
        cells.par_chunks_mut(slots * band).enumerate().for_each(|(index, rows)| {
            batches.iter().for_each(|batch| add_to_rows(rows, index * band, batch));
        });
    }
    symmetric(model, &cells)
}

/// The four products of two slots' lanes.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Cell([f64; 4]);

#[multiversion(targets("x86_64+avx2"))]
fn add_to_rows(rows: &mut [Cell], first_slot: usize, batch: &Batch) {
    for (row, slot) in rows.chunks_mut(batch.first_place.len() - 1).zip(first_slot..) {
        let places = &batch.places[batch.first_place[slot] as usize..batch.first_place[slot + 1] as usize];
        for place in places {
            let own_four = &batch.entries[place.own as usize];
            let own = own_four.lanes[usize::from(place.index) % Quad::LEN];
            for others in &batch.entries[place.first as usize..place.own as usize] {
                add_products(row, own, others);
            }
            // Pairs within one four come up twice.
            add_products(row, [own[0] / 2.0, own[1] / 2.0], own_four);
        }
    }
}

#[inline(always)]
fn add_products(row: &mut [Cell], a: [f64; 2], others: &Entries) {
    let slots = others.slots.indices();
    let mut add = |index: usize| {
        let (Cell(cell), b) = (&mut row[slots[index]], others.lanes[index]);
        *cell = [cell[0] + a[0] * b[0], cell[1] + a[0] * b[1], cell[2] + a[1] * b[0], cell[3] + a[1] * b[1]];
    };
    add(0);
    add(1);
    add(2);
    add(3);
}

fn symmetric(model: &Model, cells: &[Cell]) -> Array2<f64> {
    let (slots, size) = (model.slots.len(), model.weights.len());
    let places: Vec<_> = model.weights.iter().map(|weight| (weight.slot, weight.lane)).collect();
    let half = |a: (usize, usize), b: (usize, usize)| cells[a.0 * slots + b.0].0[2 * a.1 + b.1];
    let mut matrix = vec![0.0; size * size];
    matrix.par_chunks_mut(size * TILE).zip(places.par_chunks(TILE)).for_each(|(band, rows)| {
        for (column, &b) in places.iter().enumerate() {
            for (row, &a) in rows.iter().enumerate() {
                band[row * size + column] = half(a, b) + half(b, a);
            }
        }
    });
    Array2::from_shape_vec((size, size), matrix).expect("the matrix is square")
}
