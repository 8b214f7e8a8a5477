
extern crate std;

include!("{{WEIGHTS_FILE}}");

// The weights are rows of WIDTH: 768 for the pieces, one of biases, and two for each output bucket.
// The buckets' biases follow. In the first rows 1.0 is stored as 255, and in those of the output as 64.
const BIAS_ROW: usize = 768;
const OUTPUT_ROW: usize = 769;
const BUCKETS: usize = 4;
const ONE: i16 = 255;
const OUTPUT_ONE: i16 = 64;
const WHITE_KING: usize = 11;

// The engine's own numbering, as `tune` found it.
const WHITE_TO_MOVE: i64 = {{WHITE}};
const WORDS: usize = {{WORDS}};
//? mailbox
#[rustfmt::skip]
const WORD_OF_SQUARE: [usize; 64] = [
    {{WORD_OF_SQUARE}}
];
/// By the last bits of a word.
#[rustfmt::skip]
const PIECE_OF_WORD: [u8; {{CODES}}] = [
    {{PIECE_OF_WORD}}
];
//? bitboards
/// A piece stands where both of its two words have a bit.
#[rustfmt::skip]
const WORDS_OF_PIECE: [usize; 2 * 12] = [
    {{WORDS_OF_PIECE}}
];
#[rustfmt::skip]
const SQUARE_OF_BIT: [u8; 64] = [
    {{SQUARE_OF_BIT}}
];
//? all

/// The last position that a thread evaluated, with its sums.
#[repr(C, align(32))]
struct State {
    sums: [[i16; WIDTH]; 2],
//? bitboards
    bitboards: [u64; 12],
//? all
    squares: [u8; 64],
    kings: [usize; 2],
    piece_counts: [i16; 2],
    /// What each side XORs into a square, once its sums have been computed.
    flips: [Option<usize>; 2],
}

self::std::thread_local! {
    static STATE: std::cell::RefCell<State> = std::cell::RefCell::new(State {
        sums: [[0; WIDTH]; 2],
//? bitboards
        bitboards: [0; 12],
//? all
        squares: [0; 64],
        kings: [0; 2],
        piece_counts: [0; 2],
        flips: [None; 2],
    });
}

/// `None` until there is a network. It is `None` too if a king is alone, since your own eval knows better how to mate.
pub fn evaluate(pieces: impl Iterator<Item = u64>, side_to_move: i64) -> Option<i32> {
    if !READY {
        return None;
    }
    let mut words = [0; WORDS];
    words.iter_mut().zip(pieces).for_each(|(word, passed)| *word = passed);
    let mover = usize::from(side_to_move != WHITE_TO_MOVE);
//? for_mover
    STATE.with(|state| state.borrow_mut().score(&words, mover))
//? for_white
    // The engine's eval is from White's side.
    STATE.with(|state| state.borrow_mut().score(&words, mover)).map(|score| if mover == 0 { score } else { -score })
//? all
}

fn row(number: usize) -> &'static [i16] {
    &WEIGHTS[number * WIDTH..][..WIDTH]
}

fn output(sums: &[i16; WIDTH], weights: &[i16]) -> i32 {
    sums.iter().zip(weights).fold(0, |total: i32, (&sum, &weight)| {
        let active = sum.clamp(0, ONE);
        // The first product fits 16 bits, which makes for the fastest vector code.
        total.wrapping_add(i32::from(active.wrapping_mul(weight)) * i32::from(active))
    })
}

impl State {
    fn score(&mut self, words: &[u64; WORDS], mover: usize) -> Option<i32> {
        self.follow_words(words);
        if self.piece_counts.iter().any(|&count| count < 2) {
            return None;
        }
        self.follow_king(0);
        self.follow_king(1);
        let piece_count = (self.piece_counts[0] + self.piece_counts[1]).min(32) as usize;
        let bucket = (piece_count - 1) * BUCKETS / 32;
        let total = i32::from(ONE) * i32::from(WEIGHTS[(OUTPUT_ROW + 2 * BUCKETS) * WIDTH + bucket])
            + output(&self.sums[mover], row(OUTPUT_ROW + 2 * bucket))
            + output(&self.sums[1 - mover], row(OUTPUT_ROW + 2 * bucket + 1));
        let score = f64::from(total) * (f64::from(SCALE) / (f64::from(ONE) * f64::from(ONE) * f64::from(OUTPUT_ONE)));
        Some(if score < 0.0 { score - 0.5 } else { score + 0.5 } as i32)
    }

    fn follow_words(&mut self, words: &[u64; WORDS]) {
//? mailbox
        for (square, &word) in WORD_OF_SQUARE.iter().enumerate() {
            let piece = PIECE_OF_WORD[words[word] as usize % PIECE_OF_WORD.len()];
            if piece != self.squares[square] {
                self.put(usize::from(piece), square);
            }
        }
//? bitboards
        for piece in 1..13 {
            let now = words[WORDS_OF_PIECE[2 * piece - 2]] & words[WORDS_OF_PIECE[2 * piece - 1]];
            let mut changed = now ^ self.bitboards[piece - 1];
            while changed != 0 {
                let bit = changed.trailing_zeros();
                let square = usize::from(SQUARE_OF_BIT[bit as usize]);
                if (now >> bit) & 1 == 1 {
                    self.put(piece, square);
                } else if usize::from(self.squares[square]) == piece {
                    self.put(0, square);
                }
                changed &= changed - 1;
            }
            self.bitboards[piece - 1] = now;
        }
//? all
    }

    /// A king that crosses the middle of the board changes every row of its side.
    fn follow_king(&mut self, viewer: usize) {
        let flip = Some(56 * viewer + if self.kings[viewer] % 8 >= 4 { 7 } else { 0 });
        if self.flips[viewer] == flip {
            return;
        }
        self.flips[viewer] = flip;
        self.sums[viewer].copy_from_slice(row(BIAS_ROW));
        for square in 0..64 {
            if self.squares[square] != 0 {
                self.count(viewer, usize::from(self.squares[square]), square, 1);
            }
        }
    }

    /// Piece 0 empties the square.
    fn put(&mut self, piece: usize, square: usize) {
        if self.squares[square] != 0 {
            self.count_for_both(usize::from(self.squares[square]), square, -1);
        }
        if piece != 0 {
            self.count_for_both(piece, square, 1);
        }
        if piece >= WHITE_KING {
            self.kings[piece - WHITE_KING] = square;
        }
        self.squares[square] = piece as u8;
    }

    #[inline(always)]
    fn count_for_both(&mut self, piece: usize, square: usize, sign: i16) {
        self.count(0, piece, square, sign);
        self.count(1, piece, square, sign);
        self.piece_counts[(piece - 1) % 2] += sign;
    }

    /// `sign` is 1 to add the piece to one side's sums, and -1 to take it away.
    #[inline(always)]
    fn count(&mut self, viewer: usize, piece: usize, square: usize, sign: i16) {
        let weights = row(((piece - 1) ^ viewer) * 64 + (square ^ self.flips[viewer].unwrap_or(0)));
        for (sum, &weight) in self.sums[viewer].iter_mut().zip(weights) {
            *sum = sum.wrapping_add(sign.wrapping_mul(weight));
        }
    }
}
