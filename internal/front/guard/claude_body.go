package guard

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/read/claudecode"
	"github.com/skillhold/skillhold/internal/read/dialect"
	"github.com/skillhold/skillhold/internal/read/skillfile"
)

// maxMentions bounds the files that one skill's text is searched for.
const maxMentions = 2000

// claudeLoads returns a skill's inline commands, and the files that its text names with
// an @. Claude Code calls no hook for either, and reads those files itself.
func claudeLoads(p place, dir, file string) ([]use, error) {
	data, err := readFile(file)
	if err != nil {
		return nil, err
	}
	keys, _ := frontmatter(file)
	if shell := strings.TrimSpace(textOf(keys.Get("shell"))); shell != "" && !strings.EqualFold(shell, "bash") {
		return nil, errors.New(`its "shell" has no enforcement point: guard confines inline commands only in bash`)
	}
	text := strings.NewReplacer(
		"${CLAUDE_SKILL_DIR}", filepath.Dir(file), "${CLAUDE_PROJECT_DIR}", p.project,
		"${"+dialect.PluginRoot+"}", skillfile.PluginRoot(filepath.Dir(file)),
	).Replace(string(data))
	names, err := mentionsIn(text)
	if err != nil {
		return nil, err
	}
	inline, err := claudecode.ReadInline(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var uses []use
	for _, found := range inline {
		// One that takes the skill's arguments is judged only when it runs, as each is.
		if !strings.Contains(found.Command, "$") {
			uses = append(uses, use{kinds.Shell, found.Command})
		}
	}
	for _, name := range names {
		if strings.Contains(name, "${CLAUDE_") {
			return nil, fmt.Errorf("guard cannot tell which file is meant by %.80q", "@"+name)
		}
		path := filepath.Clean(absolute(name, dir, p.home))
		_, err := os.Stat(path)
		if err == nil {
			uses = append(uses, use{kinds.Read, path})
		}
	}
	return uses, nil
}

// mentionsIn returns each way to read each @NAME and @"NAME": more than Claude Code may take.
func mentionsIn(text string) ([]string, error) {
	const longest = 4096
	isSpace := func(r rune) bool { return unicode.IsSpace(r) && r != '\u0085' || r == '\ufeff' }
	isNoWord := func(r rune) bool { return r == '-' || !isNameCharacter(r) }
	found := map[string]bool{}
	before, count := ' ', 0
	for i, r := range text {
		if r == '@' && (isSpace(before) || before >= utf8.RuneSelf) {
			rest := text[i+1 : min(i+1+longest, len(text))]
			word := rest
			if end := strings.IndexFunc(rest, isSpace); end >= 0 {
				word = rest[:end]
			}
			if quoted, isQuoted := strings.CutPrefix(rest, `"`); isQuoted {
				word, _, _ = strings.Cut(quoted, `"`)
			}
			file, _, _ := strings.Cut(word, "#")
			for _, name := range []string{word, file} {
				found[strings.TrimFunc(name, isSpace)], found[strings.TrimRightFunc(name, isNoWord)] = true, true
			}
			count++
		}
		if count > maxMentions {
			return nil, fmt.Errorf("it has over %d words that start with @, which are too many to check", maxMentions)
		}
		before = r
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found)), nil
}
