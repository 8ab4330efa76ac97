package document

import "strconv"

// Quote makes text from a document fit for a message: quoted, with what is
// unprintable escaped, and cut short if it is long.
func Quote(text string) string {
	const longest = 120
	count := 0
	for i := range text {
		if count++; count > longest {
			return strconv.Quote(text[:i]) + "..."
		}
	}
	return strconv.Quote(text)
}
