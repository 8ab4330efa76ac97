package jsonhook

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// Scan visits the whole lines past an offset that have one of some words, and returns where the next begins.
// A transcript that is not written yet has none.
func Scan(transcript string, offset int64, visit func(line []byte), words ...string) (int64, error) {
	file, _, err := tree.OpenRegular(transcript)
	if err != nil {
		return offset, unlessMissing(err)
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, offset, 1<<62))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err != nil {
			return offset, err
		}
		offset += int64(len(line))
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) }) {
			visit(line)
		}
	}
}

func unlessMissing(err error) error {
	if pathname.IsMissing(err) {
		return nil
	}
	return err
}

// FirstIn returns the first text that pick finds in the opening lines of a transcript, or none.
func FirstIn[Line any](transcript string, pick func(Line) string) (string, error) {
	const most = 8
	file, _, err := tree.OpenRegular(transcript)
	if err != nil {
		return "", unlessMissing(err)
	}
	defer file.Close()
	lines := json.NewDecoder(io.LimitReader(file, hook.MaxFile))
	for range most {
		var line Line
		if lines.Decode(&line) != nil {
			break
		}
		if text := pick(line); text != "" {
			return text, nil
		}
	}
	return "", nil
}
