package pathname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithinComparesWholeComponents(t *testing.T) {
	for _, c := range []struct {
		name, folder string
		want         bool
	}{
		{"/a", "/a", true},
		{"/a/b", "/a", true},
		{"/a", "/", true},
		{"C:/a", "C:/", true},
		{"/ab", "/a", false},
		{"/a", "/a/b", false},
		{"D:/a", "C:/", false},
	} {
		assert.Equal(t, c.want, Within(c.name, c.folder), "%+v", c)
	}
}

func TestHasExtension(t *testing.T) {
	for name, want := range map[string]bool{"/a/out.pdf": true, "/a/.env.local": true, "/a/.cache": false, "/a.b/out": false} {
		assert.Equal(t, want, HasExtension(name), name)
	}
}
