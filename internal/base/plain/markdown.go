package plain

import "strings"

// Markdown is [Text] for the middle of a line of GitHub's Markdown, or a table's
// cell. The result has no markup, HTML, link or mention.
func Markdown(text string) string {
	text = Text(text)
	var escaped strings.Builder
	for i, c := range text {
		switch {
		case c == '<':
			escaped.WriteString("&lt;")
		case c == '>':
			escaped.WriteString("&gt;")
		case c == '&':
			escaped.WriteString("&amp;")
		case c == '@':
			// Mentions and addresses are found after escapes are undone.
			escaped.WriteString("@&#8203;")
		case strings.ContainsRune("\\`*_[]|~$#", c),
			c == ':' && strings.HasPrefix(text[i:], "://"),
			c == '.' && strings.EqualFold(text[max(i-3, 0):i], "www"):
			escaped.WriteByte('\\')
			fallthrough
		default:
			escaped.WriteRune(c)
		}
	}
	return escaped.String()
}

// MarkdownCode is [Markdown], set as code. A span in backticks would not do: in
// a table, no escape keeps both a backslash and a bar.
func MarkdownCode(text string) string { return "<code>" + Markdown(text) + "</code>" }
