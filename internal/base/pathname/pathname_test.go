package pathname

import (
	"strings"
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

func TestLooksLikeFile(t *testing.T) {
	for name := range strings.FieldsSeq("out.pdf .env .env.local .gitignore .npmrc .editorconfig .python-version Makefile justfile LICENSE a.mp3 a.7z") {
		assert.True(t, LooksLikeFile("/a/"+name), name)
	}
	for name := range strings.FieldsSeq("out .cache .config .venv .github .git conf.d v1.2 python3.12 profile src Documents node_modules") {
		assert.False(t, LooksLikeFile("/a.b/"+name), name)
	}
}
