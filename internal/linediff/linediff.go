// Package linediff finds the lines that differ between two texts, in about linear time.
package linediff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactEdits is about how many added and removed lines the lcs package finds before it gives up.
const exactEdits = 100

// Edit replaces the old lines from Start up to End with the new lines from NewStart up to NewEnd. Lines count from zero.
type Edit struct{ Start, End, NewStart, NewEnd int }

// Split returns the lines of text, with their line ends.
func Split(text string) []string { return slices.Collect(strings.Lines(text)) }

// Edits returns the edits that lead from old to fresh, in order. At least one unchanged line parts any two.
func Edits(old, fresh []string) []Edit {
	// A line that only one side has cannot be matched. Without such lines, most large changes become small ones.
	numbers := map[string]rune{}
	for i, line := range old {
		numbers[line] = rune(i)
	}
	var m matcher
	var oldAt, freshAt []int
	inBoth := make([]bool, len(old))
	for i, line := range fresh {
		if number, found := numbers[line]; found {
			m.fresh, freshAt, inBoth[number] = append(m.fresh, number), append(freshAt, i), true
		}
	}
	for i, line := range old {
		if number := numbers[line]; inBoth[number] {
			m.old, oldAt = append(m.old, number), append(oldAt, i)
		}
	}
	m.budget = 200 * (len(old) + len(fresh))
	m.match(Edit{0, len(m.old), 0, len(m.fresh)})

	var edits []Edit
	var next pair
	keep := func(line pair) {
		if line != next {
			edits = append(edits, Edit{next.old, line.old, next.fresh, line.fresh})
		}
		next = pair{line.old + 1, line.fresh + 1}
	}
	for _, p := range m.pairs {
		keep(pair{oldAt[p.old], freshAt[p.fresh]})
	}
	keep(pair{len(old), len(fresh)})
	return edits
}

// pair is the places of one line on both sides.
type pair struct{ old, fresh int }

// matcher finds the lines that two texts have in common. Equal lines have equal numbers.
type matcher struct {
	old, fresh []rune
	pairs      []pair
	// budget is how many more lines may be looked at. It keeps an unlucky text from taking quadratic time.
	budget int
}

// match adds the common lines of a stretch to pairs.
func (m *matcher) match(in Edit) {
	old, fresh := m.old[in.Start:in.End], m.fresh[in.NewStart:in.NewEnd]
	if len(old) == 0 || len(fresh) == 0 || m.budget < 0 {
		return
	}
	m.budget -= len(old) + len(fresh)
	diffs := lcs.DiffRunes(old, fresh)
	changed := 0
	for _, d := range diffs {
		changed += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	found := pairsBetween(diffs, len(old))
	exact := changed < exactEdits
	if !exact {
		if anchors := uniquePairs(old, fresh); len(anchors) > 0 {
			found = anchors
		}
	}
	// What lies between the pairs of an inexact result may have more in common.
	next := pair{in.Start, in.NewStart}
	for _, p := range found {
		p = pair{in.Start + p.old, in.NewStart + p.fresh}
		if !exact {
			m.match(Edit{next.old, p.old, next.fresh, p.fresh})
		}
		m.pairs, next = append(m.pairs, p), pair{p.old + 1, p.fresh + 1}
	}
	if !exact && len(found) > 0 {
		m.match(Edit{next.old, in.End, next.fresh, in.NewEnd})
	}
}

// pairsBetween returns the lines that diffs leave unchanged in an old text of the given length.
func pairsBetween(diffs []lcs.Diff, length int) (pairs []pair) {
	var next pair
	for _, d := range append(diffs, lcs.Diff{Start: length}) {
		for i := range d.Start - next.old {
			pairs = append(pairs, pair{next.old + i, next.fresh + i})
		}
		next = pair{d.End, d.ReplEnd}
	}
	return pairs
}

// uniquePairs returns the longest series, in the same order on both sides, of the lines that each side has once.
func uniquePairs(old, fresh []rune) []pair {
	const repeated = -1
	places := func(lines []rune) map[rune]int {
		at := map[rune]int{}
		for i, line := range lines {
			if _, seen := at[line]; seen {
				i = repeated
			}
			at[line] = i
		}
		return at
	}
	inOld, inFresh := places(old), places(fresh)
	// ends[n] is the old line that ends the best series of n+1 lines so far, and before[i] is the line before i in its series.
	var ends []int
	before := make([]int, len(old))
	for i, line := range old {
		at, found := inFresh[line]
		if !found || at == repeated || inOld[line] == repeated {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return inFresh[old[ends[n]]] > at })
		if n > 0 {
			before[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	pairs := make([]pair, len(ends))
	for n, i := len(ends)-1, ends[len(ends)-1]; n >= 0; n, i = n-1, before[i] {
		pairs[n] = pair{i, inFresh[old[i]]}
	}
	return pairs
}
