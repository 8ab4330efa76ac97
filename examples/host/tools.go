package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/afero"
)

// The limits of one call. skillhold sets none.
const (
	maxAnswer    = 64 << 10
	shellTimeout = time.Minute
)

// call is one tool call by the model.
type call struct {
	Tool    string `json:"tool"`
	Name    string `json:"name"`
	Path    string `json:"path"`
	Text    string `json:"text"`
	Command string `json:"command"`
}

// dispatch answers a call. Its error is for the model to read, and ends nothing.
func (c *conversation) dispatch(ctx context.Context, call call) (string, error) {
	// These tools are judged by what they reach, and all others by their name.
	switch call.Tool {
	case "read_file":
		return c.readFile(call.Path)
	case "write_file":
		return c.writeFile(call.Path, call.Text)
	case "shell":
		return c.shell(ctx, call.Command)
	}
	if err := c.grant.Check("tool:call", call.Tool); err != nil {
		return "", err
	}
	if call.Tool == "load_skill" {
		return c.loadSkill(call.Name)
	}
	return "", fmt.Errorf("this host has no tool %q", call.Tool)
}

// loadSkill makes a skill active, and returns its instructions.
func (c *conversation) loadSkill(name string) (string, error) {
	s, ok := c.offered[name]
	if !ok {
		return "", fmt.Errorf("the skill %q is not on offer", name)
	}
	text, err := fs.ReadFile(c.skills, s.Path)
	if err != nil {
		return "", err
	}
	if err := c.setActive(c.grant, s.grant); err != nil {
		return "", err
	}
	if _, body, found := strings.Cut(string(text), "\n---\n"); found {
		return body, nil
	}
	return string(text), nil
}

func (c *conversation) readFile(path string) (string, error) {
	f, err := c.files.Open(c.absolute(path))
	if err != nil {
		return "", err
	}
	defer f.Close()
	var text answer
	_, err = io.Copy(&text, f)
	return string(text), err
}

func (c *conversation) writeFile(path, text string) (string, error) {
	if err := afero.WriteFile(c.files, c.absolute(path), []byte(text), 0o644); err != nil {
		return "", err
	}
	return fmt.Sprintf("wrote %d bytes", len(text)), nil
}

func (c *conversation) shell(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	var output answer
	cmd := c.runner.Shell(ctx, c.grant, command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.project, &output, &output
	err := cmd.Run()
	return string(output), err
}

// absolute does not use filepath.Join, which would apply .. before links are followed.
func (c *conversation) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return c.project + string(filepath.Separator) + path
}

// answer collects up to maxAnswer bytes.
type answer []byte

func (a *answer) Write(p []byte) (int, error) {
	n := min(len(p), maxAnswer-len(*a))
	*a = append(*a, p[:n]...)
	if n < len(p) {
		return n, fmt.Errorf("the answer was cut at %d bytes", maxAnswer)
	}
	return n, nil
}
