// Command host is a small agent host, with a script of tool calls in place of a model:
//
//	go run ./examples/host [SCRIPT]
//
// host.go is all of the host, and the rest stands in for a model and a user. It
// works on a temporary copy of demo/project. docs/hosts.md explains it.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

var (
	//go:embed script.jsonl
	defaultScript []byte
	//go:embed skills demo
	files embed.FS
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "host:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	name, script := "script.jsonl", defaultScript
	if len(args) > 1 {
		return errors.New("usage: host [SCRIPT]")
	} else if len(args) == 1 {
		name = args[0]
		script, err = os.ReadFile(name)
	}
	if err != nil {
		return err
	}
	model, err := newModel(name, script, out)
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "host")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	return converse(ctx, model, filepath.Join(dir, "demo", "project"), filepath.Join(dir, "skills"))
}
