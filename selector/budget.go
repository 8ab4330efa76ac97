package selector

// Budget bounds the work that the selectors of one manifest cause together,
// since each may be within its own limits. The zero Budget is full, and a nil
// one has no end. It is not safe for concurrent use.
type Budget struct{ steps, hints int }

// A step is one name read from a folder.
const (
	maxSteps = 2_000_000
	// stepsToLocate is the price of a match, or of a folder on the way to one.
	stepsToLocate = 20
	maxHints      = 100
)

// Spent reports whether the budget has run out. Every glob that must be
// enumerated is unresolvable from then on.
func (b *Budget) Spent() bool { return b != nil && b.steps > maxSteps }

func (b *Budget) spend(steps int) error {
	if b != nil {
		b.steps += steps
	}
	if b.Spent() {
		return unresolvable("together, the skill's patterns match or search too much",
			"declare fewer patterns: name a folder in place of its files")
	}
	return nil
}

// allowsHint reports whether to search for the name that was meant.
func (b *Budget) allowsHint() bool {
	if b == nil {
		return true
	}
	b.hints++
	return b.hints <= maxHints
}
