package script

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// fileCommand says what a common program does with its operands.
type fileCommand struct {
	valued string // the options that take a value
	skip   int    // operands before the files, such as a pattern
	kind   string
	last   string // the kind of the last of several, if it differs
}

func fileCommandOf(program string) (fileCommand, bool) {
	switch program {
	case "cat", "ls", "wc", "file", "diff", "cmp", "less", "sha256sum", "md5sum", "du", "nl", "uniq":
		return fileCommand{valued: "-I -U -d", kind: kinds.Read}, true
	case "head", "tail", "stat", "shasum", "cut", "sort":
		return fileCommand{valued: "-n -c -f -a -d -k -t -o", kind: kinds.Read}, true
	case "grep", "egrep", "rg":
		return fileCommand{valued: "-A -B -C -m -g -t --include --exclude --exclude-dir --glob --type", skip: 1, kind: kinds.Read}, true
	case "jq", "awk", "sed":
		return fileCommand{valued: "-F -v", skip: 1, kind: kinds.Read}, true
	case "mkdir", "touch", "tee", "rm", "rmdir", "mv":
		return fileCommand{valued: "-m -t", kind: kinds.Write}, true
	case "chmod", "chown":
		return fileCommand{skip: 1, kind: kinds.Write}, true
	case "cp", "ln":
		return fileCommand{kind: kinds.Read, last: kinds.Write}, true
	}
	return fileCommand{}, false
}

// files reports the paths among a program's arguments.
func (r reader) files(line int, program string, args []value) {
	c, known := fileCommandOf(program)
	if !known {
		r.otherFiles(line, program, args)
		return
	}
	has := func(prefix string) bool {
		return slices.ContainsFunc(args, func(v value) bool { return strings.HasPrefix(v.text, prefix) })
	}
	if program == "sed" && has("-i") {
		c.kind = kinds.Write
	}
	if c.skip > 0 && program != "jq" && slices.ContainsFunc(args, func(v value) bool { return v.text == "-e" }) {
		c.valued, c.skip = c.valued+" -e", 0
	}
	// BSD's sed has an empty operand after -i.
	names := slices.DeleteFunc(operands(args, c.valued), func(v value) bool { return v.form == text && v.text == "" })
	for i := c.skip; i < len(names); i++ {
		kind := c.kind
		if c.last != "" && i > 0 && i == len(names)-1 {
			kind = c.last
		}
		r.path(line, kind, names[i])
	}
}

// otherFiles reports what is surely a path, whatever the program.
func (r reader) otherFiles(line int, program string, args []value) {
	if isOneOf(program, "echo printf dirname basename") {
		return
	}
	previous := ""
	for _, arg := range args {
		word := arg.first().text
		switch {
		case program == "curl" && isOneOf(previous, "-o --output"), program == "wget" && previous == "-O":
			r.path(line, kinds.Write, arg)
		case program == "curl" && strings.HasPrefix(word, "@") && isOneOf(previous, "-d --data --data-binary"):
			r.path(line, kinds.Read, textOf(word[1:]))
		case strings.HasPrefix(word, Home+"/") && isOneOf(previous, "-o --output --out --output-dir"):
			r.path(line, kinds.Write, arg)
		case strings.HasPrefix(word, Home+"/"):
			r.path(line, kinds.Read, arg)
		}
		previous = word
	}
}

// addresses reports the hosts among a program's arguments.
func (r reader) addresses(line int, program string, args []value) {
	switch program {
	case "echo", "printf", "grep", "egrep", "rg", "sed", "awk", "jq", "open", "xdg-open", "start", "gh", "basename", "dirname", "xmlstarlet", "xmllint":
		return // to these a URL is text, or another program's to open
	case "curl", "wget":
		r.download(line, args)
		return
	case "nc", "ncat", "telnet":
		if found := operands(args, "-w -p -s"); len(found) == 2 {
			r.host(line, found[0].first().asText()+":"+found[1].first().asText(), 0)
		}
		return
	case "git":
		if !slices.ContainsFunc(args, func(v value) bool { return isOneOf(v.text, "clone fetch pull push ls-remote submodule") }) {
			return
		}
	}
	if isOneOf(program, "ssh scp sftp rsync git") {
		r.login(line, program, args)
	}
	previous := ""
	for _, arg := range args {
		// After most options a URL is data: a home page, a callback or a text to post.
		isData := strings.HasPrefix(previous, "--") && !isOneOf(previous, "--url --endpoint --base-url --api-url --server --host --registry --index-url --extra-index-url --find-links --from")
		if arg.isURL() && (!isData || program == "git") {
			r.url(line, arg)
		}
		previous = arg.text
	}
}

func (r reader) download(line int, args []value) {
	const valued = "-H --header -d --data --data-raw --data-binary --data-urlencode --json -F --form -o --output -X --request -u --user " +
		"-A --user-agent -e --referer -w --write-out -m --max-time --connect-timeout --retry --retry-delay -b --cookie -c --cookie-jar " +
		"-T --upload-file -P -D --proto --cacert"
	found := operands(args, valued)
	if slices.ContainsFunc(found, value.isURL) {
		found = slices.DeleteFunc(found, func(v value) bool { return !v.isURL() })
	}
	for _, address := range found {
		name, _, _ := strings.Cut(address.text, "/")
		if !address.isURL() && (strings.HasPrefix(name, "localhost") || name != address.text && strings.Contains(name, ".")) {
			address = textOf("http://" + address.text)
		}
		r.url(line, address)
	}
}

// login reports the host in USER@HOST or USER@HOST:PATH.
func (r reader) login(line int, program string, args []value) {
	port := 22
	if i := slices.IndexFunc(args, func(v value) bool { return v.text == "-p" && program == "ssh" || v.text == "-P" && program == "scp" }); i >= 0 && i+1 < len(args) {
		port, _ = strconv.Atoi(args[i+1].text) // zero is a computed address
	}
	for _, arg := range operands(args, "-p -P -i -o -e -l -L -R -J -F -b") {
		word := arg.first().asText()
		address, _, hasPath := strings.Cut(word, ":")
		switch {
		case arg.isURL():
		case program == "ssh" || program == "sftp":
			r.host(line, address[strings.IndexByte(address, '@')+1:], port)
			return
		case hasPath && strings.Contains(address, "@"):
			r.host(line, address[strings.IndexByte(address, '@')+1:], port)
		}
	}
}
