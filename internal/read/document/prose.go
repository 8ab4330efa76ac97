package document

import (
	"slices"
	"strings"
)

// brokenProse is a prose field that is not valid YAML as it stands.
type brokenProse struct {
	key, text    string
	line, column int // of the value
}

// repairProse reads a text that failed to parse once more, with its broken
// prose fields blanked, and then puts their words back. No other line changes.
func (r Reader) repairProse(b *builder, text string, failure *Problem) (*Node, []Problem, *Problem) {
	lines := strings.Split(text, "\n")
	var broken []brokenProse
	for _, key := range r.Prose {
		start := slices.IndexFunc(lines, func(line string) bool {
			rest, ok := strings.CutPrefix(line, key)
			return ok && (rest == ":" || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\t"))
		})
		if start < 0 {
			continue
		}
		field := lines[start : start+1+continuation(lines[start+1:])]
		words, ok := r.proseOf(field)
		if !ok {
			continue
		}
		if _, err := readYAML(b, strings.Join(field, "\n")); err == nil {
			continue
		}
		column := 1 + len(field[0]) - len(strings.TrimLeft(field[0][len(key)+1:], " \t"))
		broken = append(broken, brokenProse{key, words, start + 1, column})
		clear(field)
		field[0] = key + `: ""`
	}
	if broken == nil {
		return nil, nil, failure
	}
	root, err := readYAML(b, strings.Join(lines, "\n"))
	if err != nil {
		return nil, nil, err
	}
	var repairs []Problem
	for _, prose := range broken {
		field := root.Field(prose.key)
		if field.Key == nil || field.Key.Line != prose.line {
			return nil, nil, failure // the line only looked like a key: it is inside another value
		}
		field.Value.Text, field.Value.Column = prose.text, prose.column
		repairs = append(repairs, *problemAt(field.Value,
			Quote(prose.key)+" has an unquoted colon or bracket, which is not valid YAML; it was read as text",
			"quote the value, or stricter tools will reject the file"))
	}
	return root, repairs, nil
}

// continuation counts the leading lines that belong to the top-level key above them.
func continuation(lines []string) int {
	for i, line := range lines {
		if line != "" && line[0] != ' ' {
			return i
		}
	}
	return len(lines)
}

// proseOf folds a field's lines into its text, if that is plain words with a
// colon or brackets, and nothing that could be a misplaced key of importance.
func (r Reader) proseOf(field []string) (text string, ok bool) {
	var parts []string
	for i, line := range field {
		if i == 0 {
			_, line, _ = strings.Cut(line, ":")
		}
		if line = strings.Trim(line, " \t"); line == "" || line[0] == '#' {
			continue
		}
		if key, _, isKey := strings.Cut(line, ":"); isKey && i > 0 && r.Guarded(strings.Trim(key, `"'-{[, `)) {
			return "", false
		}
		parts = append(parts, line)
	}
	text = strings.Join(parts, " ")
	if text == "" || strings.ContainsAny(text[:1], `"'|>&!`) {
		return "", false
	}
	return text, strings.ContainsAny(text[:1], "[{") || strings.Contains(text+" ", ": ")
}
