// Command host is a small agent host, with a script of tool calls in place of a model:
//
//	go run ./examples/host [SCRIPT]
//
// It offers the skills that it can hold to what they declare, and serves file and
// shell tools under the grant of those that the script loads. It works on a
// temporary copy of demo/project. docs/hosts.md explains it step by step.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

var (
	//go:embed host.yaml
	profileYAML []byte
	//go:embed script.jsonl
	defaultScript []byte
	//go:embed skills
	skills embed.FS
	//go:embed demo
	demo embed.FS
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "host:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	calls, err := readScript(args)
	if err != nil {
		return err
	}
	profile, err := readProfile(profileYAML)
	if err != nil {
		return err
	}
	profile.File = "" // it is embedded, so there is no file to protect
	h, err := newHost(ctx, profile, skills)
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "host")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	project, err := copyDemo(dir)
	if err != nil {
		return err
	}

	c, err := h.begin(ctx, project)
	if err != nil {
		return err
	}
	play(ctx, c, calls, out)
	return c.end()
}

func readScript(args []string) ([]call, error) {
	switch len(args) {
	case 0:
		return parseScript("script.jsonl", defaultScript)
	case 1:
		script, err := os.ReadFile(args[0])
		if err != nil {
			return nil, err
		}
		return parseScript(args[0], script)
	}
	return nil, errors.New("usage: host [SCRIPT]")
}

// copyDemo fills dir with a project, and a private file beside it.
func copyDemo(dir string) (project string, err error) {
	contents, err := fs.Sub(demo, "demo")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "project"), os.CopyFS(dir, contents)
}
