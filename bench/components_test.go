package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// pluginFiles gives, for each file, how many plugins have it in one copy of the corpus.
// The numbers are those of the repositories that the corpus came from.
var pluginFiles = []struct {
	path  string
	count int
	text  string
}{
	{".claude-plugin/plugin.json", 247, `{
  "name": "NAME",
  "version": "1.4.0",
  "description": "Reviews a change, plans its release and writes the notes for it.",
  "author": {"name": "Example", "url": "https://example.com"},
  "repository": "https://example.com/NAME",
  "license": "MIT",
  "keywords": ["review", "release", "notes"]
}`},
	{"agents/planner.md", 174, `---
name: NAME-planner
description: Breaks a release into steps, and says which of them can go wrong. Use it before any large change.
model: inherit
---` + body},
	{"agents/reviewer.md", 87, `---
name: NAME-reviewer
description: Reads a change, and lists its faults from the worst down. Use it after code has been written.
tools: Read, Grep, Glob, Bash
---` + body},
	{"commands/notes.md", 151, `---
description: Write the notes for a release
argument-hint: "[tag]"
allowed-tools: Read, Bash(git log:*)
---` + body},
	{".mcp.json", 39, `{"mcpServers": {"tracker": {"type": "http", "url": "https://tracker.example.com/mcp"}}}`},
	{"hooks/hooks.json", 8, `{"hooks": {"PostToolUse": [
  {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/format.sh"}]}
]}}`},
}

// layOutPlugins writes the components for some copies of the corpus, below plugins/.
func layOutPlugins(b *testing.B, root string, copies int) (components int) {
	for _, file := range pluginFiles {
		for i := range copies * file.count {
			name := fmt.Sprint("plugin-", i)
			path := filepath.Join(root, "plugins", name, file.path)
			require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(b, os.WriteFile(path, []byte(strings.ReplaceAll(file.text, "NAME", name)), 0o644))
			components++
		}
	}
	return components
}
