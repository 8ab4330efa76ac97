package spell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNear(t *testing.T) {
	for word, want := range map[string]bool{
		"Raed": true, "Rea": true, "Reads": true, "Reed": true, "Réad": true, "read": true,
		"Read": false, "Rade": false, "Re": false, "": false,
	} {
		assert.Equal(t, want, Near(word, "Read"), word)
		assert.Equal(t, want, Near("Read", word), word)
	}
}

func TestNearest(t *testing.T) {
	keys := []string{"allow", "forbid", "forbid_together"}
	for _, row := range []struct {
		word, want string
		likely     bool
	}{
		{"forbidd", "forbid", true},
		{"ALLOW", "allow", true},
		{"forbid-togehter", "forbid_together", true},
		{"fallback", "allow", false},
		{strings.Repeat("x", 5000), "allow", false},
	} {
		got, likely := Nearest(row.word, keys)
		assert.Equal(t, row.want, got, row.word)
		assert.Equal(t, row.likely, likely, row.word)
	}
	_, likely := Nearest("allow", nil)
	assert.False(t, likely)
}
