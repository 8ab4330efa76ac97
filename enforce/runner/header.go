package runner

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// header is what the start of a file says about how to run it.
type header struct {
	binary bool
	// interpreter is a binary's loader, or the program on a script's #! line.
	interpreter string
	// argument is the rest of a #! line.
	argument string
}

func checkExecutable(file string) error {
	switch info, err := os.Stat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no program %q; install it", file)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is not a file, so it cannot be a program", file)
	case info.Mode()&0o111 == 0:
		return fmt.Errorf("%q is not executable; use chmod +x if it is a program", file)
	}
	return nil
}

// readHeader reads as little of a file as the kernel does before it picks an interpreter.
func readHeader(name string) (header, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not stall the host
	if err != nil {
		return header{}, err
	}
	defer file.Close()
	start := make([]byte, 256)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return header{}, err
	}
	if bytes.HasPrefix(start, []byte("\x7fELF")) {
		return header{binary: true, interpreter: elfLoader(file, start)}, nil
	}
	line, isScript := strings.CutPrefix(string(start[:n]), "#!")
	if !isScript {
		return header{}, nil
	}
	line, _, _ = strings.Cut(line, "\n")
	line = strings.TrimSpace(line)
	if space := strings.IndexAny(line, " \t"); space >= 0 {
		return header{interpreter: line[:space], argument: strings.TrimSpace(line[space:])}, nil
	}
	return header{interpreter: line}, nil
}

// elfLoader returns the loader that a 64-bit, little-endian binary names, if any.
// The file may be a skill's, and debug/elf is not meant for hostile input.
func elfLoader(file io.ReaderAt, start []byte) string {
	const segmentSize, loaderSegment, maxSegments, maxPath = 56, 3, 128, 4096
	order := binary.LittleEndian
	table, count := int64(order.Uint64(start[32:])), min(int(order.Uint16(start[56:])), maxSegments)
	segments := make([]byte, count*segmentSize)
	if _, err := file.ReadAt(segments, table); err != nil {
		return ""
	}
	for segment := range slices.Chunk(segments, segmentSize) {
		if order.Uint32(segment) == loaderSegment {
			name := make([]byte, min(order.Uint64(segment[32:]), maxPath))
			n, _ := file.ReadAt(name, int64(order.Uint64(segment[8:]))) // a short name leads nowhere
			loader, _, _ := bytes.Cut(name[:n], []byte{0})
			return string(loader)
		}
	}
	return ""
}

// envProgram returns the program that a line such as "#!/usr/bin/env -S A=1 node --flag" starts.
func (h header) envProgram() (string, bool) {
	if path.Base(h.interpreter) != "env" {
		return "", false
	}
	words := strings.Fields(h.argument)
	for i, word := range words {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && (i == 0 || words[i-1] != "-u") {
			return word, true
		}
	}
	return "", false
}
