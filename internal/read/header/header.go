// Package header reads what the start of a program's file says about how to run it.
package header

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// MaxInterpreters is how many a chain of scripts may have, as in the kernel.
const MaxInterpreters = 5

// Header is what the start of a file says about how to run it.
type Header struct {
	Binary bool
	// Interpreter is a binary's loader, or the program on a script's #! line.
	Interpreter string
	// Argument is the rest of a #! line.
	Argument string
}

// Read reads as little of a file as the kernel does before it picks an interpreter.
func Read(name string) (Header, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not stall the host
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	start := make([]byte, 256)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return Header{}, err
	}
	if bytes.HasPrefix(start, []byte("\x7fELF")) {
		return Header{Binary: true, Interpreter: elfLoader(file, start)}, nil
	}
	line, isScript := strings.CutPrefix(string(start[:n]), "#!")
	if !isScript {
		return Header{}, nil
	}
	line, _, _ = strings.Cut(line, "\n")
	line = strings.TrimSpace(line)
	if space := strings.IndexAny(line, " \t"); space >= 0 {
		return Header{Interpreter: line[:space], Argument: strings.TrimSpace(line[space:])}, nil
	}
	return Header{Interpreter: line}, nil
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

// EnvProgram returns the program that a line such as "#!/usr/bin/env -S A=1 node --flag" starts.
func (h Header) EnvProgram() (string, bool) {
	if path.Base(h.Interpreter) != "env" {
		return "", false
	}
	words := strings.Fields(h.Argument)
	for i, word := range words {
		if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && (i == 0 || words[i-1] != "-u") {
			return word, true
		}
	}
	return "", false
}
