//! Sparse rows at two bytes a coefficient.
//!
//! A few thousand positions hold few distinct pairs of slot and count, so a row is a list of codes into a
//! dictionary of them. A pass multiplies once per code; the rows then need only additions.

use rustc_hash::FxHashMap;

pub const MAX_CODES: usize = 1 << u16::BITS;
/// The codes below this only fill up a row's last quad.
const FIRST_CODE: usize = Quad::LEN;

/// A pair of numbers for every possible code, so that indexing needs no check.
pub type CodeTable = [[f64; 2]; MAX_CODES];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficient {
    pub slot: u32,
    /// What the slot's lanes are multiplied by, in the first and the second sum.
    pub counts: [f32; 2],
}

/// Four indices that one load fetches, so that four updates need not wait for each other's addresses.
#[derive(Clone, Copy, Debug)]
pub struct Quad(u64);

impl Quad {
    pub const LEN: usize = 4;

    pub fn new(indices: [u16; Self::LEN]) -> Self {
        Self(indices.iter().rfold(0, |packed, &index| packed << u16::BITS | u64::from(index)))
    }

    #[inline(always)]
    pub fn indices(self) -> [usize; Self::LEN] {
        let index = |place: u32| usize::from((self.0 >> (place * u16::BITS)) as u16);
        [index(0), index(1), index(2), index(3)]
    }
}

/// Stored shortest first, so that the processor predicts where each row ends.
#[derive(Debug, Default)]
pub struct SparseRows {
    pub dictionary: Vec<Coefficient>,
    quads: Vec<Quad>,
    /// The stored rows as runs of equal length: the quads in a row, and the number of rows.
    runs: Vec<(usize, usize)>,
    /// The rows in stored order, without the empty ones.
    order: Vec<u16>,
    /// For each row, its first quad and their number.
    spans: Vec<(u32, u16)>,
}

impl SparseRows {
    pub fn bytes(&self) -> usize {
        let by_row = size_of_val(&self.order[..]) + size_of_val(&self.spans[..]);
        size_of_val(&self.dictionary[..]) + size_of_val(&self.quads[..]) + by_row
    }

    /// Counts the filling too.
    pub fn coefficient_count(&self) -> usize {
        self.quads.len() * Quad::LEN
    }

    #[inline(always)]
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(&Coefficient)) {
        let Some(&(start, len)) = self.spans.get(row) else { return };
        for quad in &self.quads[start as usize..][..len.into()] {
            for code in quad.indices() {
                if let Some(index) = code.checked_sub(FIRST_CODE) {
                    visit(&self.dictionary[index]);
                }
            }
        }
    }

    #[inline(always)]
    fn for_each_row(&self, mut visit: impl FnMut(usize, &[Quad])) {
        let (mut quads, mut order) = (&self.quads[..], &self.order[..]);
        for &(len, count) in &self.runs {
            for (quads, &row) in quads.chunks_exact(len).zip(&order[..count]) {
                visit(row.into(), quads);
            }
            (quads, order) = (&quads[len * count..], &order[count..]);
        }
    }

    /// Gives `sink` the number of each row that is not empty, and its sum of `value`.
    #[inline(always)]
    pub fn gather(
        &self,
        table: &mut CodeTable,
        value: impl Fn(&Coefficient) -> [f64; 2],
        mut sink: impl FnMut(usize, [f64; 2]),
    ) {
        table[..FIRST_CODE].fill([0.0; 2]);
        for (entry, coefficient) in table[FIRST_CODE..].iter_mut().zip(&self.dictionary) {
            *entry = value(coefficient);
        }
        self.for_each_row(
            #[inline(always)]
            |row, quads| {
                let mut sum = [0.0; 2];
                for quad in quads {
                    let [a, b, c, d] = quad.indices();
                    sum = add(sum, add(add(table[a], table[b]), add(table[c], table[d])));
                }
                sink(row, sum);
            },
        );
    }

    /// Gives `sink` each coefficient and the sum of `value` over the rows that hold it.
    #[inline(always)]
    pub fn scatter(
        &self,
        table: &mut CodeTable,
        value: impl Fn(usize) -> [f64; 2],
        mut sink: impl FnMut(&Coefficient, [f64; 2]),
    ) {
        table[..FIRST_CODE + self.dictionary.len()].fill([0.0; 2]);
        self.for_each_row(
            #[inline(always)]
            |row, quads| {
                let value = value(row);
                for quad in quads {
                    // A row has no code twice, so all four can be read before any is written.
                    let [a, b, c, d] = quad.indices();
                    let sums = [
                        add(table[a], value),
                        add(table[b], value),
                        add(table[c], value),
                        add(table[d], value),
                    ];
                    [table[a], table[b], table[c], table[d]] = sums;
                }
            },
        );
        for (coefficient, &sum) in self.dictionary.iter().zip(&table[FIRST_CODE..]) {
            sink(coefficient, sum);
        }
    }
}

#[inline(always)]
pub fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
pub fn times(values: [f64; 2], counts: [f32; 2]) -> [f64; 2] {
    [values[0] * f64::from(counts[0]), values[1] * f64::from(counts[1])]
}

#[derive(Default)]
pub struct SparseBuilder {
    code_of: FxHashMap<(u32, u64), u16>,
    dictionary: Vec<Coefficient>,
    quads: Vec<Quad>,
    spans: Vec<(u32, u16)>,
}

impl SparseBuilder {
    pub fn has_room_for(&self, coefficients: usize) -> bool {
        FIRST_CODE + self.dictionary.len() + coefficients <= MAX_CODES
    }

    /// No slot may be in `row` twice.
    pub fn push(&mut self, row: &[Coefficient]) {
        assert!(self.has_room_for(row.len()) && self.spans.len() < MAX_CODES);
        self.spans.push((self.quads.len() as u32, row.len().div_ceil(Quad::LEN) as u16));
        for coefficients in row.chunks(Quad::LEN) {
            let mut codes = [0, 1, 2, 3];
            for (code, &coefficient) in codes.iter_mut().zip(coefficients) {
                let key = (coefficient.slot, bytemuck::cast(coefficient.counts));
                *code = *self.code_of.entry(key).or_insert_with(|| {
                    self.dictionary.push(coefficient);
                    (FIRST_CODE + self.dictionary.len() - 1) as u16
                });
            }
            self.quads.push(Quad::new(codes));
        }
    }

    pub fn finish(self) -> SparseRows {
        if self.quads.is_empty() {
            return SparseRows::default();
        }
        let len = |row: &u16| usize::from(self.spans[usize::from(*row)].1);
        let mut order: Vec<_> =
            (0..self.spans.len()).map(|row| row as u16).filter(|row| len(row) > 0).collect();
        order.sort_by_key(len);
        let (mut quads, mut spans) = (Vec::with_capacity(self.quads.len()), self.spans.to_vec());
        spans.iter_mut().for_each(|span| span.0 = 0);
        for row in &order {
            spans[usize::from(*row)].0 = quads.len() as u32;
            quads.extend_from_slice(&self.quads[self.spans[usize::from(*row)].0 as usize..][..len(row)]);
        }
        let runs = order.chunk_by(|a, b| len(a) == len(b)).map(|run| (len(&run[0]), run.len())).collect();
        SparseRows { dictionary: self.dictionary.to_vec(), quads, runs, order: order.to_vec(), spans }
    }
}
