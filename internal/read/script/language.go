package script

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Language names what a file is written in. Any value but the constants is a
// language that the package cannot read. The empty one is data.
type Language string

// The languages. JavaScript takes in TypeScript.
const (
	Shell      Language = "shell"
	Python     Language = "Python"
	JavaScript Language = "JavaScript"
	Markdown   Language = "Markdown"
	Binary     Language = "binary"
)

// Readable reports whether [Read] knows the language.
func (l Language) Readable() bool {
	return l == Shell || l == Python || l == JavaScript || l == Markdown
}

// HeadBytes is how much of a file [ByContent] and [Interpreter] need.
const HeadBytes = 256

// ByName returns the language that a file's name implies.
func ByName(name string) Language {
	switch name {
	case "Makefile", "makefile", "GNUmakefile":
		return "make"
	}
	return byTag(strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")))
}

// byTag knows extensions, the tags of code blocks and the names of interpreters.
func byTag(tag string) Language {
	switch tag {
	case "sh", "bash", "zsh", "ksh", "dash", "ash", "shell", "shellscript", "bats":
		return Shell
	case "py", "pyw", "python", "pypy":
		return Python
	case "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "javascript", "typescript", "node", "nodejs", "bun", "deno", "ts-node":
		return JavaScript
	case "md", "markdown", "mdx":
		return Markdown
	case "exe", "dll", "so", "dylib", "pyc", "pyd", "pyz", "whl", "wasm", "jar", "class":
		return Binary
	case "ps1", "psm1", "powershell", "pwsh":
		return "PowerShell"
	case "rb", "ruby":
		return "Ruby"
	case "pl", "pm", "perl":
		return "Perl"
	case "r", "rscript":
		return "R"
	case "bat", "cmd":
		return "Windows batch"
	case "applescript", "scpt", "osascript":
		return "AppleScript"
	case "ipynb":
		return "a notebook"
	case "go", "rs", "c", "cc", "cpp", "cs", "java", "kt", "swift", "php", "lua", "jl", "fish", "nu", "awk", "tcl", "vbs", "groovy", "scala", "exs":
		return Language("a ." + tag + " file")
	}
	return ""
}

// runs returns the language that a program such as python3.12 interprets.
func runs(program string) Language {
	name := strings.TrimRight(path.Base(program), "0123456789.")
	switch name {
	case "sh", "bash", "zsh", "ksh", "dash", "ash", "python", "pypy", "node", "nodejs", "bun", "deno", "tsx", "ts-node",
		"ruby", "perl", "php", "lua", "fish", "pwsh", "powershell", "Rscript", "osascript":
		return byTag(strings.ToLower(name))
	}
	return ""
}

// ByContent returns the language that a file's first bytes imply.
func ByContent(head []byte) Language {
	magic := []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "\x00asm"}
	if slices.Contains(magic, string(head[:min(len(head), 4)])) {
		return Binary
	}
	program := Interpreter(head)
	if language := runs(program); language != "" || program == "" {
		return language
	}
	if program == "uv" {
		return Python
	}
	return Language("a script for " + program)
}

// Interpreter returns the name of the program on a file's #! line, if it has one.
func Interpreter(head []byte) string {
	line, ok := bytes.CutPrefix(head[:min(len(head), HeadBytes)], []byte("#!"))
	if !ok {
		return ""
	}
	line, _, _ = bytes.Cut(line, []byte("\n"))
	for word := range strings.FieldsSeq(string(line)) {
		if name := path.Base(word); name != "env" && isProgramName(name) {
			return name
		}
	}
	return ""
}
