package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/hold/keeper"
)

// Exec stands in for a command that the agent runs, and returns its status. One that is not
// guard's to confine takes this process's place.
func (g *Guard) Exec(ctx context.Context, conversation, argument string, streams keeper.Streams) int {
	code, err := g.exec(ctx, conversation, argument, streams)
	if err != nil {
		fmt.Fprintln(streams.Stderr, plain.Text(g.failure(err)))
		return hook.NotStarted
	}
	return code
}

func (g *Guard) exec(ctx context.Context, conversation, argument string, streams keeper.Streams) (int, error) {
	installed, damage := g.readRecord()
	dir, _ := os.Getwd() // if it has been removed, a confined command starts in the project
	c, err := g.Room.Unwrap(g.setup(installed, dir), conversation, argument)
	if err != nil {
		return 0, err
	}
	if installed.Observe || c.Origin == hook.FromSettings || c.Origin != hook.FromConversation && g.trust(installed).CoversCommand(c) {
		return runFree(c)
	}
	if c.Origin == hook.FromPlugin {
		host, err := g.host(installed, projectOf(c, installed.Home), c.Data)
		if err = cmp.Or(damage, err); err != nil {
			return 0, err
		}
		return vetted(c, streams, func(streams keeper.Streams) (int, error) { return host.RunPlugin(ctx, g.Store(), c, dir, streams) })
	}
	err = errors.Join(hook.CheckConversation(c.Conversation), checkProcess(c.Process))
	switch {
	case err != nil:
		return 0, err
	case c.Process != "" && installed.Answers && !g.Store().CheckedIn(c.Conversation, c.Process):
		fmt.Fprintf(streams.Stderr, "skillhold guard refuses commands, since %s runs none of its hooks, so no skill would be held. "+
			"The user can see which setting does that with: skillhold guard status\n", g.Room.Title)
		return hook.NotStarted, nil
	case c.Free != nil && !g.Store().Holds(c.Conversation):
		return runFree(c)
	case c.Unreadable != "":
		return 0, errors.New(c.Unreadable)
	}
	return vetted(c, streams, func(streams keeper.Streams) (int, error) { return g.relay(ctx, c, dir, streams) })
}

// projectOf gives a plugin no project where that would be all of the user's files.
func projectOf(c hook.Command, home string) string {
	if c.Project == "" || pathname.Within(pathname.Real(home), pathname.Real(c.Project)) {
		return c.Plugin.Dir
	}
	return c.Project
}

func (g *Guard) relay(ctx context.Context, c hook.Command, dir string, streams keeper.Streams) (int, error) {
	end, err := g.door(c.Conversation).Relay(ctx, keeper.Command{Text: c.Text, Exports: c.Exports(), Dir: dir, Origin: c.Origin, Environment: os.Environ()}, streams)
	if end.Free {
		return runFree(c)
	}
	// A folder that only the sandbox has would make the agent lose its place.
	if err == nil && c.DirFile != "" && end.Code == 0 && pathname.IsFolder(end.Dir) {
		err = writeAnew(c.DirFile, end.Dir+"\n")
	}
	return end.Code, err
}

// vetted keeps a confined hook's answer back until all of it can be read.
func vetted(c hook.Command, streams keeper.Streams, run func(keeper.Streams) (int, error)) (int, error) {
	if c.Vet == nil {
		return run(streams)
	}
	stdout, answer := streams.Stdout, new(boundedBuffer)
	streams.Stdout = answer
	code, err := run(streams)
	output, dropped := c.Vet(answer.data)
	if len(dropped) > 0 {
		fmt.Fprintln(streams.Stderr, plain.Text("skillhold guard: a confined hook cannot answer with "+strings.Join(dropped, " or ")))
	}
	_, writeErr := stdout.Write(output)
	return code, errors.Join(err, writeErr)
}

type boundedBuffer struct{ data []byte }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > hook.MaxFile {
		return 0, fmt.Errorf("the hook's answer is over %d MiB long", hook.MaxFile>>20)
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// runFree returns only if it fails.
func runFree(c hook.Command) (int, error) {
	if c.Free == nil {
		return 0, errors.New("no hook has told of this command")
	}
	program, err := exec.LookPath(c.Free[0])
	if err != nil {
		return 0, err
	}
	return 0, syscall.Exec(program, c.Free, os.Environ())
}

// writeAnew follows no link, since a skill that may write the temporary folder can leave one there.
func writeAnew(name, text string) error {
	_ = os.Remove(name) // if anything is left, the open fails
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
