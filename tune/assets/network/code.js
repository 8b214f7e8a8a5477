
//? script
const weights = require("./{{WEIGHTS_FILE}}");
//? module
import weights from "./{{WEIGHTS_FILE}}";
//? all

// The weights are rows of WIDTH: 768 for the pieces, one of biases, and two for each output bucket.
// The buckets' biases follow. In the first rows 1.0 is stored as 255, and in those of the output as 64.
const WIDTH = weights.width, WEIGHTS = new Int16Array(weights.all);
const BIAS_ROW = 768, OUTPUT_ROW = 769, BUCKETS = 4, ONE = 255, OUTPUT_ONE = 64, WHITE_KING = 11;

// The engine's own numbering, as `tune` found it.
const WHITE_TO_MOVE = {{WHITE}};
//? mailbox
const WORD_OF_SQUARE = new Uint8Array([
  {{WORD_OF_SQUARE}}
]);
// By the last bits of a word.
const PIECE_OF_WORD = new Uint8Array([
  {{PIECE_OF_WORD}}
]);
//? bitboards
// A piece stands where both of its two words have a bit.
const WORDS_OF_PIECE = new Uint8Array([
  {{WORDS_OF_PIECE}}
]);
const SQUARE_OF_BIT = new Uint8Array([
  {{SQUARE_OF_BIT}}
]);
//? all

// The last position that was evaluated, with its sums. Each worker loads its own copy of them.
const sums = new Int16Array(2 * WIDTH), squares = new Uint8Array(64), kings = [0, 0], pieceCounts = [0, 0];
//? bitboards
const bitboards = new BigUint64Array(12);
//? all
// What each side XORs into a square, and whether its sums have been computed.
const flips = [0, 0], hasSums = [false, false];

// It is null until there is a network. It is null too if a king is alone, since your own eval knows better how to mate.
function evaluate(words, sideToMove) {
  if (!weights.ready) return null;
  followWords(words);
  if (pieceCounts[0] < 2 || pieceCounts[1] < 2) return null;
  followKing(0);
  followKing(1);
  const mover = Number(sideToMove) === WHITE_TO_MOVE ? 0 : 1;
  const bucket = Math.floor(((Math.min(pieceCounts[0] + pieceCounts[1], 32) - 1) * BUCKETS) / 32);
  const total = ONE * WEIGHTS[(OUTPUT_ROW + 2 * BUCKETS) * WIDTH + bucket]
    + output(mover, OUTPUT_ROW + 2 * bucket)
    + output(1 - mover, OUTPUT_ROW + 2 * bucket + 1);
  const score = Math.round((total * weights.scale) / (ONE * ONE * OUTPUT_ONE)) | 0;
//? for_mover
  return score;
//? for_white
  // The engine's eval is from White's side.
  return mover === 0 ? score : 0 - score;
//? all
}

function output(viewer, row) {
  let total = 0;
  for (let at = viewer * WIDTH, from = row * WIDTH, end = at + WIDTH; at < end; at++, from++) {
    // The shifts clip the sum to 0 and to ONE, with no branch to mispredict.
    const above = sums[at] & ~(sums[at] >> 31), active = (above | ((ONE - above) >> 31)) & ONE;
    total = (total + Math.imul(active * active, WEIGHTS[from])) | 0;
  }
  return total;
}

function followWords(words) {
//? mailbox
  for (let square = 0; square < 64; square++) {
    const piece = PIECE_OF_WORD[words[WORD_OF_SQUARE[square]] & (PIECE_OF_WORD.length - 1)];
    if (piece !== squares[square]) put(piece, square);
  }
//? bitboards
  for (let piece = 1; piece <= 12; piece++) {
    const now = BigInt.asUintN(64, words[WORDS_OF_PIECE[2 * piece - 2]] & words[WORDS_OF_PIECE[2 * piece - 1]]);
    if (now === bitboards[piece - 1]) continue;
    for (const first of [0, 32]) {
      const half = Number(BigInt.asIntN(32, now >> BigInt(first)));
      let changed = half ^ Number(BigInt.asIntN(32, bitboards[piece - 1] >> BigInt(first)));
      for (; changed !== 0; changed &= changed - 1) {
        const bit = 31 - Math.clz32(changed & -changed), square = SQUARE_OF_BIT[first + bit];
        if ((half >> bit) & 1) put(piece, square);
        else if (squares[square] === piece) put(0, square);
      }
    }
    bitboards[piece - 1] = now;
  }
//? all
}

// A king that crosses the middle of the board changes every row of its side.
function followKing(viewer) {
  const flip = 56 * viewer + (kings[viewer] % 8 >= 4 ? 7 : 0);
  if (hasSums[viewer] && flips[viewer] === flip) return;
  hasSums[viewer] = true;
  flips[viewer] = flip;
  sums.set(WEIGHTS.subarray(BIAS_ROW * WIDTH, (BIAS_ROW + 1) * WIDTH), viewer * WIDTH);
  for (let square = 0; square < 64; square++) {
    if (squares[square] !== 0) count(viewer, squares[square], square, 1);
  }
}

// Piece 0 empties the square.
function put(piece, square) {
  if (squares[square] !== 0) countForBoth(squares[square], square, -1);
  if (piece !== 0) countForBoth(piece, square, 1);
  if (piece >= WHITE_KING) kings[piece - WHITE_KING] = square;
  squares[square] = piece;
}

function countForBoth(piece, square, sign) {
  count(0, piece, square, sign);
  count(1, piece, square, sign);
  pieceCounts[(piece - 1) % 2] += sign;
}

// `sign` is 1 to add the piece to one side's sums, and -1 to take it away.
function count(viewer, piece, square, sign) {
  const row = ((piece - 1) ^ viewer) * 64 + (square ^ flips[viewer]);
  for (let at = viewer * WIDTH, from = row * WIDTH, end = at + WIDTH; at < end; at++, from++) {
    sums[at] += Math.imul(sign, WEIGHTS[from]);
  }
}

//? script
module.exports = { evaluate };
//? module
export default { evaluate };
//? all
