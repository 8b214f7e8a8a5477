
{{PACKAGE}}

import (
	"math"
//? bitboards
	"math/bits"
//? all
	"sync"
)

// The weights are rows of networkWidth: 768 for the pieces, one of biases, and two for each output bucket.
// The buckets' biases follow. In the first rows 1.0 is stored as 255, and in those of the output as 64.
const (
	networkBiasRow   = 768
	networkOutputRow = 769
	networkBuckets   = 4
	networkOne       = 255
	networkOutputOne = 64
	networkWhiteKing = 11
)

// The engine's own numbering, as `tune` found it.
const networkWhiteToMove = {{WHITE}}

//? mailbox
var networkWordOfSquare = [64]uint8{
	{{WORD_OF_SQUARE}}
}

// By the last bits of a word.
var networkPieceOfWord = [{{CODES}}]uint8{
	{{PIECE_OF_WORD}}
}
//? bitboards
// A piece stands where both of its two words have a bit.
var networkWordsOfPiece = [2 * 12]uint8{
	{{WORDS_OF_PIECE}}
}

var networkSquareOfBit = [64]uint8{
	{{SQUARE_OF_BIT}}
}
//? all

// Go makes no vector code, so four units share a word and one addition serves them all. Each sum is kept
// networkLaneOffset too high, so that none borrows from its neighbour.
type networkLanes [networkWidth / 4]uint64

const networkLaneOffset = 1 << 15

var networkRows = networkPackRows()

func networkPackRows() (rows [networkBiasRow + 1]networkLanes) {
	for at := 0; tuneNetworkReady && at < len(rows)*networkWidth; at++ {
		weight := int64(networkWeights[at])
		if at/networkWidth == networkBiasRow {
			weight += networkLaneOffset
		}
		rows[at/networkWidth][at%networkWidth/4] += uint64(weight << uint(16*(at%4)))
	}
	return rows
}

// tuneNetwork is the last position that a thread evaluated, with its sums.
type tuneNetwork struct {
	sums      [2]networkLanes
	words     [256]uint64
	wordCount uint8
//? bitboards
	bitboards [12]uint64
//? all
	squares   [64]uint8
	kings     [2]int
	counts    [2]int
	// What each side XORs into a square, and whether its sums have been computed.
	flips   [2]int
	hasSums [2]bool
}

var networkStates = sync.Pool{New: func() interface{} { return new(tuneNetwork) }}

// networkBegin lends a state that is ready for the words of a position, until its evaluate is called.
func networkBegin() *tuneNetwork {
	state := networkStates.Get().(*tuneNetwork)
	state.wordCount = 0
	return state
}

func (state *tuneNetwork) add(word uint64) {
	state.words[state.wordCount] = word
	state.wordCount++
}

// networkBit turns a side to move that is a bool into a number.
func networkBit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

// evaluate gives no score if a king is alone, since your own eval knows better how to mate.
func (state *tuneNetwork) evaluate(sideToMove int) (score int, hasScore bool) {
	mover := networkBit(sideToMove != networkWhiteToMove)
	state.followWords()
	if hasScore = state.counts[0] > 1 && state.counts[1] > 1; hasScore {
		score = state.score(mover)
	}
	networkStates.Put(state)
//? for_mover
	return score, hasScore
//? for_white
	// The engine's eval is from White's side.
	return score * (1 - 2*mover), hasScore
//? all
}

func (state *tuneNetwork) score(mover int) int {
	state.followKing(0)
	state.followKing(1)
	bucket := (state.counts[0] + state.counts[1] - 1) * networkBuckets / 32
	if bucket >= networkBuckets {
		bucket = networkBuckets - 1
	}
	total := networkOne*int(networkWeights[(networkOutputRow+2*networkBuckets)*networkWidth+bucket]) +
		networkOutput(&state.sums[mover], networkOutputRow+2*bucket) +
		networkOutput(&state.sums[1-mover], networkOutputRow+2*bucket+1)
	return int(math.Round(float64(total) * networkScale / (networkOne * networkOne * networkOutputOne)))
}

func networkOutput(sums *networkLanes, row int) (total int) {
	weights := networkWeights[row*networkWidth:][:networkWidth]
	for at, lanes := range sums {
		total += networkSquared(uint16(lanes))*int(weights[4*at]) +
			networkSquared(uint16(lanes>>16))*int(weights[4*at+1]) +
			networkSquared(uint16(lanes>>32))*int(weights[4*at+2]) +
			networkSquared(uint16(lanes>>48))*int(weights[4*at+3])
	}
	return total
}

func networkSquared(lane uint16) int {
	active := int(lane) - networkLaneOffset
	if active < 0 {
		active = 0
	}
	if active > networkOne {
		active = networkOne
	}
	return active * active
}

func (state *tuneNetwork) followWords() {
//? mailbox
	for square, word := range networkWordOfSquare {
		if piece := networkPieceOfWord[state.words[word]%{{CODES}}]; piece != state.squares[square] {
			state.put(int(piece), square)
		}
	}
//? bitboards
	for piece := 1; piece <= 12; piece++ {
		now := state.words[networkWordsOfPiece[2*piece-2]] & state.words[networkWordsOfPiece[2*piece-1]]
		for changed := now ^ state.bitboards[piece-1]; changed != 0; changed &= changed - 1 {
			bit := uint(bits.TrailingZeros64(changed))
			if square := int(networkSquareOfBit[bit]); now>>bit&1 == 1 {
				state.put(piece, square)
			} else if int(state.squares[square]) == piece {
				state.put(0, square)
			}
		}
		state.bitboards[piece-1] = now
	}
//? all
}

// A king that crosses the middle of the board changes every row of its side.
func (state *tuneNetwork) followKing(viewer int) {
	flip := 56*viewer + 7*networkBit(state.kings[viewer]%8 >= 4)
	if state.hasSums[viewer] && state.flips[viewer] == flip {
		return
	}
	state.hasSums[viewer], state.flips[viewer], state.sums[viewer] = true, flip, networkRows[networkBiasRow]
	for square, piece := range state.squares {
		if piece != 0 {
			row := state.row(viewer, int(piece), square)
			for at := range row {
				state.sums[viewer][at] += row[at]
			}
		}
	}
}

// Piece 0 empties the square.
func (state *tuneNetwork) put(piece, square int) {
	if old := int(state.squares[square]); old != 0 {
		white, black := state.row(0, old, square), state.row(1, old, square)
		for at := range white {
			state.sums[0][at] -= white[at]
			state.sums[1][at] -= black[at]
		}
		state.counts[(old-1)%2]--
	}
	if piece != 0 {
		white, black := state.row(0, piece, square), state.row(1, piece, square)
		for at := range white {
			state.sums[0][at] += white[at]
			state.sums[1][at] += black[at]
		}
		state.counts[(piece-1)%2]++
	}
	if piece >= networkWhiteKing {
		state.kings[piece-networkWhiteKing] = square
	}
	state.squares[square] = uint8(piece)
}

func (state *tuneNetwork) row(viewer, piece, square int) *networkLanes {
	return &networkRows[((piece-1)^viewer)*64+(square^state.flips[viewer])]
}
