package plain

import "strings"

// ShellWord quotes text so that a POSIX shell reads it as one literal word.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
