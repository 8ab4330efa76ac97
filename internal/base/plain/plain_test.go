package plain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skillhold/skillhold/internal/base/plain"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`café 語 \n "q" �`:    `café 語 \n "q" �`,
		"\x1b[2J\r\n\x7f":    `\x1b[2J\r\n\x7f`,
		"\u009b\u202e\u2028": `\u009b\u202e\u2028`,
		"a\xffb":             `a\xffb`,
	} {
		assert.Equal(t, want, plain.Text(text))
	}
}
