{{PACKAGE}}

import (
	"fmt"
	"os"
)

const tuneNetworkReady = true

type tuneNetwork struct{ line string }

func networkBegin() *tuneNetwork { return &tuneNetwork{"\n{{MARK}}"} }

func (state *tuneNetwork) add(word uint64) { state.line += fmt.Sprint(" ", word) }

func networkBit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

func (state *tuneNetwork) evaluate(sideToMove int) (int, bool) {
	fmt.Fprintln(os.Stderr, state.line, sideToMove)
	return {{ANSWER}}, true
}
