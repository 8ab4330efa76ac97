package document

import "strings"

// Body returns what follows the frontmatter of a whole Markdown file, or all of a file that has none.
func Body(file []byte) string {
	if decoded, problem := toUTF8(file); problem == nil {
		file = decoded
	}
	f := findFences(file, true)
	if !f.closed {
		return string(file)
	}
	rest := strings.TrimLeft(string(file[f.end+len(fence):]), " \t")
	return strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")
}
