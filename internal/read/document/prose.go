package document

import (
	"slices"
	"strings"
)

// brokenProse is a prose field that is not valid YAML as it stands.
type brokenProse struct {
	keys         []string // from the top
	text         string
	line, column int // of the value
}

// maxRepairs bounds the work. A file with more broken fields is not YAML.
const maxRepairs = 100

// repairProse reads a text that failed to parse once more, with its broken
// prose fields blanked, and then puts their words back. No other line changes.
func (r Reader) repairProse(b *builder, text string, failure *Problem) (*Node, []Problem, *Problem) {
	lines := strings.Split(text, "\n")
	broken := r.blankProse(b, lines, 1, nil)
	if len(broken) == 0 || len(broken) > maxRepairs || len(lines) > MaxNodes {
		return nil, nil, failure
	}
	root, err := readYAML(b, strings.Join(lines, "\n"))
	if err != nil {
		return nil, nil, err
	}
	var repairs []Problem
	for _, prose := range broken {
		field := Field{Value: root}
		for _, key := range prose.keys {
			field = field.Value.Field(key)
		}
		if field.Key == nil || field.Key.Line != prose.line {
			return nil, nil, failure // the line only looked like a key: it is inside another value
		}
		field.Value.Text, field.Value.Column = prose.text, prose.column
		repairs = append(repairs, *problemAt(field.Value,
			Quote(field.Key.Text)+" has an unquoted colon or bracket, which is not valid YAML; it was read as text",
			"quote the value, or stricter tools will reject the file"))
	}
	return root, repairs, nil
}

// blankProse empties the broken prose among the fields of one map, whose lines
// start at a line number and lie below some keys.
func (r Reader) blankProse(b *builder, lines []string, number int, parents []string) (broken []brokenProse) {
	for start, end := 0, 0; start < len(lines) && len(broken) <= maxRepairs; start = end {
		key, value, indent, isField := cutField(lines[start])
		if end = start + 1; !isField {
			continue
		}
		end += continuation(lines[end:], indent)
		field, keys := lines[start:end], append(slices.Clip(parents), key)
		isParent := value == "" && key != "description" // which alone is known to be text
		if r.Guarded(key) || isParent {
			if isParent && (key == "metadata" || !r.Guarded(key)) && len(keys) < maxProseDepth {
				broken = append(broken, r.blankProse(b, field[1:], number+start+1, keys)...)
			}
			continue
		}
		words, isProse := r.proseOf(field)
		if !isProse {
			continue
		}
		if _, err := readYAML(b, strings.Join(field, "\n")); err != nil {
			broken = append(broken, brokenProse{keys, words, number + start, 1 + len(field[0]) - len(value)})
			blank := field[0][:indent] + key + `: ""`
			clear(field)
			field[0] = blank
		}
	}
	return broken
}

const maxProseDepth = 4

// cutField reads a line that starts with a key of one word.
func cutField(line string) (key, value string, indent int, isField bool) {
	indent = indentOf(line)
	end := indent
	for end < len(line) && isWordByte(line[end]) {
		end++
	}
	rest, hasColon := strings.CutPrefix(line[end:], ":")
	value = strings.TrimLeft(rest, " \t")
	return line[indent:end], value, indent, end > indent && hasColon && (rest == "" || value != rest)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// continuation counts the leading lines that belong to a key above them, given its indent.
func continuation(lines []string, indent int) int {
	for i, line := range lines {
		if own := indentOf(line); own <= indent && own < len(line) {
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
