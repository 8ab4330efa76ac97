package document

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Digest sums up a value, so that its layout, its quoting and the order of its keys
// make no difference. It leaves out the top-level keys that are named. N may be nil.
func Digest(n *Node, without ...string) string {
	sum := sha256.New()
	writeCanonical(sum, n, without)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func writeCanonical(w io.Writer, n *Node, without []string) {
	if n == nil || n.Kind == Null {
		return
	}
	fmt.Fprintf(w, "%d%q(", n.Kind, n.Text)
	for _, item := range n.Items {
		writeCanonical(w, item, nil)
		fmt.Fprint(w, ",")
	}
	byKey := func(a, b Field) int { return strings.Compare(a.Key.Text, b.Key.Text) }
	for _, field := range slices.SortedFunc(slices.Values(n.Fields), byKey) {
		if field.Value.Kind != Null && !slices.Contains(without, field.Key.Text) {
			fmt.Fprintf(w, "%q", field.Key.Text)
			writeCanonical(w, field.Value, nil)
		}
	}
	fmt.Fprint(w, ")")
}
