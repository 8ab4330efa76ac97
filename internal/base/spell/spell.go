// Package spell finds the word that a misspelt one was meant to be.
package spell

import "strings"

// Near reports whether a and b differ by exactly one typo: a character added,
// dropped or changed, or two neighbours swapped. Letter case counts.
func Near(a, b string) bool {
	if gap := len(a) - len(b); gap > 4 || gap < -4 {
		return false
	}
	var bufX, bufY [32]rune
	x, y := appendRunes(bufX[:0], a), appendRunes(bufY[:0], b)
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	swapped := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	return swapped || max(len(x), len(y)) == 1
}

func appendRunes(runes []rune, s string) []rune {
	for _, r := range s {
		runes = append(runes, r)
	}
	return runes
}

// compared bounds the work on a hostile word; real names are far shorter.
const compared = 96

// Nearest returns the candidate closest to word, ignoring letter case, and
// whether it is close enough to be a likely misspelling. The first wins a tie.
func Nearest(word string, candidates []string) (nearest string, likely bool) {
	x, best := fold(word), -1
	for _, candidate := range candidates {
		y := fold(candidate)
		if best >= 0 && max(len(x)-len(y), len(y)-len(x)) >= best {
			continue
		}
		if d := distance(x, y); best < 0 || d < best {
			nearest, best = candidate, d
		}
	}
	return nearest, best >= 0 && best <= min(3, max(1, len(x)/3))
}

func fold(s string) []rune {
	return []rune(strings.ToLower(s[:min(len(s), compared)]))
}

// distance is the optimal string alignment distance: a swap costs one.
func distance(x, y []rune) int {
	var rows [3][compared + 1]int
	before, last, row := &rows[0], &rows[1], &rows[2]
	for j := range len(y) + 1 {
		last[j] = j
	}
	for i := 1; i <= len(x); i++ {
		row[0] = i
		for j := 1; j <= len(y); j++ {
			change := last[j-1]
			if x[i-1] != y[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && x[i-1] == y[j-2] && x[i-2] == y[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(y)]
}
