package agent

import (
	"path/filepath"

	"github.com/skillhold/skillhold/internal/base/pathname"
)

// PlaceOf returns a skill's file with no link in its folder. The file itself is not followed,
// since a folder that links to another skill's text still has scripts of its own.
func PlaceOf(file string) string {
	return filepath.Join(pathname.Real(filepath.Dir(file)), filepath.Base(file))
}
