package guard

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/launch/active"
)

// NotStarted is the exit status of a command that guard did not run.
const NotStarted = 126

// command is one that the agent has decided to run.
type command struct {
	Text, Dir   string
	Environment []string
}

// ending is how a command ended.
type ending struct {
	Code int
	Dir  string
}

// Exec stands in for a command that the agent runs, and has the keeper run it confined. The
// argument is the agent's own script around the command, or else what the hook put there.
func (g *Guard) Exec(ctx context.Context, conversation, argument string, stdin io.Reader, stdout, stderr io.Writer) int {
	code, err := g.exec(ctx, conversation, argument, stdin, stdout, stderr)
	if err != nil {
		fmt.Fprintln(stderr, plain.Text(g.failure(err)))
		return NotStarted
	}
	return code
}

func (g *Guard) exec(ctx context.Context, conversation, argument string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	err := checkConversation(conversation)
	if err != nil {
		return 0, err
	}
	c := command{Environment: os.Environ()}
	var dirFile string
	if g.Agent.prefixVariable != "" {
		c.Text, dirFile, err = unwrap(argument)
	} else {
		var text []byte
		text, err = base64.RawURLEncoding.DecodeString(argument)
		c.Text = string(text)
	}
	if err != nil {
		return 0, err
	}
	c.Dir, err = os.Getwd()
	if err != nil {
		return 0, err
	}
	end, err := g.relay(ctx, conversation, c, stdin, stdout, stderr)
	// A folder that only the sandbox has would make the agent lose its place.
	if err == nil && dirFile != "" && end.Code == 0 && isFolder(end.Dir) {
		err = os.WriteFile(dirFile, []byte(end.Dir+"\n"), 0o600)
	}
	return end.Code, err
}

// run runs a command under the grant, and no looser than the agent's own sandbox would have.
func (h *holder) run(ctx context.Context, c command, peer peer, stdin io.Reader, stdout, stderr io.Writer) (ending, error) {
	h.environment.Store(&c.Environment)
	set, once, err := h.admit(ctx, c, peer)
	if err != nil {
		return ending{}, err
	}
	result, err := set.Run(ctx, active.Command{Text: c.Text, Dir: c.Dir, Stdin: stdin, Stdout: stdout, Stderr: stderr, Once: once})
	if denial := active.Denial(err); denial != nil {
		result, err = active.Result{Code: NotStarted, Denials: []*enforce.DeniedError{denial}}, nil
	}
	if err == nil && len(result.Denials) > 0 {
		h.explainDenials(set, result.Denials, stderr)
	}
	return ending{Code: result.Code, Dir: result.Dir}, err
}

func (h *holder) admit(ctx context.Context, c command, peer peer) (set *active.Set, once []string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	err = h.catchUp()
	switch {
	case err != nil:
		return nil, nil, err
	case !h.state.holds():
		return nil, nil, errors.New("the grant ended before the command began")
	case h.state.Refusal != "":
		return nil, nil, errors.New(h.state.Refusal)
	}
	set, err = h.setWithin(ctx, enclosure{})
	if err != nil {
		return nil, nil, err
	}
	once = h.approved[c.Text]
	delete(h.approved, c.Text)
	within, err := peer.enclosure(set.Grant(), set.Project())
	if err != nil {
		return nil, nil, err
	}
	if within.offline && (usesNetwork(set.Grant()) || len(once) > 0) {
		return nil, nil, errors.New("the skill has network, and the agent's own sandbox gives this command none: ask to run it with escalated permissions")
	}
	set, err = h.setWithin(ctx, within)
	return set, once, err
}

func (h *holder) explainDenials(set *active.Set, denials []*enforce.DeniedError, stderr io.Writer) {
	var lines, missing []string
	h.mu.Lock()
	if h.host != nil { // or the grant has ended meanwhile
		for _, denial := range denials {
			missing = append(missing, denial.Missing...)
			if len(denial.Missing) == 0 {
				lines = append(lines, h.denialText(set, "the command", denial, nil))
			}
		}
		if len(missing) > 0 {
			lines = append(lines, h.denialText(set, "the command", nil, slices.Compact(missing)))
		}
	}
	h.mu.Unlock()
	for _, line := range lines {
		fmt.Fprintln(stderr, plain.Text(line))
	}
	if len(lines) > 0 {
		h.recordDenial(plain.Text(lines[len(lines)-1]))
	}
}

func usesNetwork(grant *enforce.Grant) bool {
	return slices.ContainsFunc(grant.Capabilities(), func(c enforce.Capability) bool {
		return c.Status == enforce.Granted && !slices.Contains([]string{kinds.Read, kinds.Write, kinds.Env, kinds.Exec, kinds.Shell, kinds.Tool}, c.Kind)
	})
}
