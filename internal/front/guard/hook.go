package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/hold/guarded"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// maxEvent has room for a large file that the model writes.
const maxEvent = 32 << 20

// Hook answers one event of the agent's. An error means that it could not, and must deny too.
func (g *Guard) Hook(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, hook.Deadline)
	defer cancel()
	// Reading a file or a pipe cannot be cancelled, so the work is left behind instead.
	var output strings.Builder
	answered := make(chan error, 1)
	go func() { answered <- g.answer(ctx, stdin, &output) }()
	select {
	case <-ctx.Done():
		return fmt.Errorf("guard had no answer within %s", hook.Deadline)
	case err := <-answered:
		if err == nil {
			_, err = io.WriteString(stdout, output.String())
		}
		return err
	}
}

func (g *Guard) answer(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	input, err := tree.ReadAll(stdin, maxEvent)
	if err != nil {
		return fmt.Errorf("cannot read the hook's input: %w", err)
	}
	if g.isSuperseded() && !g.Room.SkipsManagedHooks {
		return nil
	}
	installed, _ := g.readRecord() // the keeper tells of damage, once there is something to hold
	setup := g.here(installed)
	e, err := g.Room.Read(setup, input)
	if err == nil {
		err = errors.Join(hook.CheckConversation(e.Conversation), checkProcess(e.Process))
	}
	if err != nil && installed.Observe {
		g.Store().Log("", guarded.WouldDeny, plain.Text(err.Error()))
		return nil
	}
	if err != nil {
		return err
	}
	if g.isSuperseded() && g.managedStore().CheckedIn(e.Conversation, e.Process) {
		return nil
	}
	setup.Project, e.CanAsk = e.Project, e.CanAsk && installed.Answers

	answer, err := g.decide(ctx, installed, setup, e)
	if err != nil {
		answer = hook.Answer{Decision: hook.Deny, Reason: plain.Text(g.failure(err))}
		g.Store().Log(e.Conversation, guarded.Denied, answer.Reason)
	}
	switch {
	case installed.Observe && answer.Decision != hook.Take:
		return nil
	case answer.Decision != "" && !e.Kind.CanBeDenied():
		return errors.New(answer.Reason)
	}
	return g.Room.Write(stdout, setup, e, answer)
}

func checkProcess(id string) error {
	if strings.Trim(id, "0123456789") != "" {
		return fmt.Errorf("%.40q is not the id of the agent's process", id)
	}
	return nil
}

// decide leaves a conversation alone until a skill starts in it, or its user speaks to guard.
func (g *Guard) decide(ctx context.Context, installed record, setup hook.Setup, e *hook.Event) (hook.Answer, error) {
	store := g.Store()
	notice, err := store.Receive(e)
	if err != nil {
		return hook.Answer{}, err
	}
	if refusal := guarded.ForUserOnly(e); refusal != "" {
		store.Log(e.Conversation, guarded.Denied, refusal)
		return hook.Answer{Decision: hook.Deny, Reason: refusal}, nil
	}
	// These are the programs that the agent starts without guard, and that the user has not accepted. Most events need none.
	unheld := sync.OnceValue(func() []hook.Program { return g.trust(installed).Others(g.Room.Inspect(setup).Unheld) })
	if e.Kind == hook.Reconfiguring {
		return g.reconsider(unheld(), e), nil
	}
	holds := store.Holds(e.Conversation)
	g.Room.CompleteStarts(setup.Site, e)
	if err := store.AddRead(e); err != nil {
		return hook.Answer{}, err
	}
	if !holds && len(e.Starts) > 0 {
		e.Starts = slices.DeleteFunc(e.Starts, g.trust(installed).Covers)
	}
	for i, start := range e.Starts {
		e.Starts[i] = besideUnheld(start, unheld())
	}
	answer := hook.Answer{}
	if holds || len(e.Starts) > 0 || e.Refusal != "" || e.InDialog || guarded.WordsIn(e.Prompt) != nil || e.FromUser && store.HasRead(e.Conversation) {
		// A plain message may still end a hold.
		if e.Bypass != "" && (e.Kind == hook.Calling || len(e.Starts) > 0) {
			return hook.Answer{}, errors.New(e.Bypass)
		}
		answer, err = g.door(e.Conversation).Consult(ctx, e)
	}
	lines := []string{notice, answer.Notice}
	if e.Kind == hook.Opened || e.FromUser {
		lines = append(lines, g.blockUnheld(unheld(), e))
	}
	answer.Notice = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return answer, err
}
