package selector_test

import (
	"testing"

	"github.com/skillhold/skillhold/selector"
)

// Quoting goes wrong where special characters meet, so try every short meeting.
func TestEveryShortCommandIsAFixedPoint(t *testing.T) {
	characters := []string{"a", "=", "~", ":", "[", "]", `\`, "''", " ", "*", "{", "}", ",", "!", "/", "+"}
	var try func(text string, more int)
	try = func(text string, more int) {
		if resolution, err := described().Resolve(selector.Command, text); err == nil {
			requireFixedPoint(t, selector.Command, resolution.Resources[0])
		}
		for i := 0; more > 0 && i < len(characters); i++ {
			try(text+characters[i], more-1)
		}
	}
	for _, start := range []string{"", "a=", "a ", `\a`} {
		try(start, 3)
	}
}
