// Counts the pieces of each FEN. Its squares go file by file.
package main

import (
	"bufio"
	"fmt"
	"math/bits"
	"os"
	"strings"
)

type Board struct {
	squares     [64]uint8
	bitboards   [12]uint64
	whiteToMove bool
}

func (board *Board) evaluate() (score int16) {
	for piece := range board.bitboards {
		score += int16(100 * (1 - 2*(piece/6)) * bits.OnesCount64(board.bitboards[piece]))
	}
	if !board.whiteToMove {
		return -score
	}
	return score
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields, board, at := strings.Fields(lines.Text()), Board{}, 0
		for _, letter := range strings.ReplaceAll(fields[0], "/", "") {
			piece, square := strings.IndexRune("PNBRQKpnbrqk", letter), at%8*8+at/8
			if piece < 0 {
				at += int(letter - '0')
				continue
			}
			board.squares[square] = uint8(piece + 1)
			board.bitboards[piece] |= 1 << uint(square)
			at++
		}
		board.whiteToMove = fields[1] == "w"
		fmt.Println(board.evaluate())
	}
}
