package enforce

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skillhold/skillhold/manifest"
)

// entryKey names one entry of a Config: its key in a profile, and its text.
type entryKey struct{ section, text string }

// configReader reads a Config's entries, and gathers what is wrong with them.
type configReader struct {
	Config
	errs []error
}

func (c *configReader) fail(section, text string, err error) {
	c.errs = append(c.errs, placed(c.positions[entryKey{section, text}], fmt.Errorf("%s entry %q: %w", section, text, err)))
}

// placed puts an entry's position before its error, if it came from a file.
func placed(position manifest.Position, err error) error {
	if position.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", position, err)
}

// exactNames refuses a pattern where only a name is compared, since it would match nothing.
func (c *configReader) exactNames(section string, names []string, notIn, what string) {
	for _, name := range names {
		bare, _, _ := strings.Cut(name, "(")
		if strings.ContainsAny(bare, notIn) || strings.TrimSpace(name) != name || name == "" {
			c.fail(section, name, fmt.Errorf("it is not one exact name, so it can match nothing: %s", what))
		}
	}
}

func (c *configReader) err() error { return errors.Join(c.errs...) }

func (c *configReader) declaration(section, text string) (manifest.Declaration, bool) {
	declaration, err := manifest.ParseCapability(text)
	if err != nil {
		c.fail(section, text, err)
		return manifest.Declaration{}, false
	}
	declaration.Position = c.positions[entryKey{section, text}]
	return declaration, true
}

func (c *configReader) declarations(section string, texts []string) []manifest.Declaration {
	var declarations []manifest.Declaration
	for _, text := range texts {
		if declaration, ok := c.declaration(section, text); ok {
			declarations = append(declarations, declaration)
		}
	}
	return declarations
}
