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

/// Sparse vectors, end to end, with only the slots that are fitted.
pub struct Vectors<'a> {
    /// By slot: its number among those that are fitted.
    numbers: &'a [Option<u32>],
    kept: Vec<Entry>,
    entries: Vec<Entries>,
    places: Vec<(u16, Place)>,
}

impl Vectors<'_> {
    pub fn push(&mut self, vector: &[Entry]) {
        let renumber = |entry: &Entry| Some(Entry { slot: self.numbers[entry.slot as usize]?, ..*entry });
        self.kept.clear();
        self.kept.extend(vector.iter().filter_map(renumber));
        let first = self.entries.len() as u32;
        for entries in self.kept.chunks(Quad::LEN) {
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

/// A symmetric matrix by weight. Only the selected weights have rows, so a fit of a few of many costs little.
pub struct Gram {
    /// By weight.
    rows: Vec<Option<usize>>,
    matrix: Array2<f64>,
}

impl Gram {
    /// `add_vectors` turns one of `jobs` into a few hundred vectors.
    pub fn sum<T: Sync>(model: &Model, jobs: &[T], add_vectors: impl Fn(&T, &mut Vectors) + Sync) -> Self {
        let (mut numbers, mut slots) = (vec![None; model.slots.len()], 0);
        for slot in model.fitted_slots() {
            (numbers[slot], slots) = (Some(slots as u32), slots + 1);
        }
        assert!(slots <= usize::from(u16::MAX));
        let batch = |job| {
            let mut vectors =
                Vectors { numbers: &numbers, kept: Vec::new(), entries: Vec::new(), places: Vec::new() };
            add_vectors(job, &mut vectors);
            Batch::new(vectors, slots)
        };
        // Each pair of entries is added on one side of the diagonal only, whichever it falls on.
        let mut cells = vec![Cell::default(); slots * slots];
        // Every cell takes the vectors in order, however the work is divided.
        let threads = rayon::current_num_threads();
        let band = slots.div_ceil(threads * BANDS_PER_THREAD);
        for jobs in jobs.chunks(threads * BATCHES_PER_THREAD) {
            let batches: Vec<_> = jobs.par_iter().map(batch).collect();
            cells.par_chunks_mut((slots * band).max(1)).enumerate().for_each(|(index, rows)| {
                batches.iter().for_each(|batch| add_to_rows(rows, index * band, batch));
            });
        }
        let place = |weight: usize| {
            let weight = &model.weights[weight];
            (numbers[weight.slot].expect("a selected weight's slot is fitted") as usize, weight.lane)
        };
        Self::of_selected(model, symmetric(&model.selected().map(place).collect::<Vec<_>>(), slots, &cells))
    }

    pub fn of_selected(model: &Model, matrix: Array2<f64>) -> Self {
        let mut rows = vec![None; model.weights.len()];
        model.selected().enumerate().for_each(|(row, weight)| rows[weight] = Some(row));
        Self { rows, matrix }
    }

    /// Zero unless both weights are selected.
    pub fn get(&self, weight: usize, other: usize) -> f64 {
        self.rows[weight].zip(self.rows[other]).map_or(0.0, |place| self.matrix[place])
    }

    /// The rows and columns of some selected weights.
    pub fn part(&self, weights: &[usize]) -> Array2<f64> {
        let indices: Vec<_> = weights.iter().map(|&it| self.rows[it].expect("it is selected")).collect();
        let mut part = Vec::with_capacity(indices.len() * indices.len());
        for &row in &indices {
            let row = self.matrix.row(row).to_slice().expect("the matrix is in row order");
            part.extend(indices.iter().map(|&column| row[column]));
        }
        Array2::from_shape_vec((indices.len(), indices.len()), part).expect("the part is square")
    }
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

/// `places` has the slot and the lane of each row.
fn symmetric(places: &[(usize, usize)], slots: usize, cells: &[Cell]) -> Array2<f64> {
    let size = places.len();
    let half = |a: (usize, usize), b: (usize, usize)| cells[a.0 * slots + b.0].0[2 * a.1 + b.1];
    let mut matrix = vec![0.0; size * size];
    matrix.par_chunks_mut((size * TILE).max(1)).zip(places.par_chunks(TILE)).for_each(|(band, rows)| {
        for (column, &b) in places.iter().enumerate() {
            for (row, &a) in rows.iter().enumerate() {
                band[row * size + column] = half(a, b) + half(b, a);
            }
        }
    });
    Array2::from_shape_vec((size, size), matrix).expect("the matrix is square")
}
