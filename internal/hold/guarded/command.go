package guarded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/keeper"
)

// announcement is a call whose command has yet to run.
type announcement struct {
	call, turn, subagent string
	// once lists capabilities for this command alone.
	once []string
	// isInDoubt is set if another call has the same text.
	isInDoubt bool
	// unread says why the user's decline of it may have been missed.
	unread error
}

// Run runs a command under the grant, and no looser than the agent's own sandbox would have.
func (h *Holder) Run(ctx context.Context, c keeper.Command, caller keeper.Peer, streams keeper.Streams) (keeper.Ending, error) {
	run := hold.Command{Text: c.Text, Exports: c.Exports, Dir: c.Dir, Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr}
	set, err := h.admit(ctx, c, &run, caller)
	if lapse, lapsed := errors.AsType[lapseError](err); lapsed {
		fmt.Fprintln(streams.Stderr, inert(lapse.Error()))
		return keeper.Ending{Code: hook.NotStarted}, nil
	}
	if err != nil || set == nil {
		return keeper.Ending{Free: err == nil}, err
	}
	result, err := set.Run(ctx, run)
	if denial := hold.Denial(err); denial != nil {
		result = hold.Result{Code: hook.NotStarted, Denials: []*enforce.DeniedError{denial}, Note: "skillhold guard: " + inert(denial.Error())}
		err = nil
	}
	h.logUnnoticed(result.Unnoticed)
	advice := h.noteDenials(c, result.Denials)
	if result.Code == 0 {
		advice = ""
	}
	if note := joinLines([]string{result.Note, advice, heldNote(set)}); note != "" && (c.Origin == hook.FromConversation || result.Code != 0) {
		fmt.Fprintln(streams.Stderr, note)
	}
	return keeper.Ending{Code: result.Code, Dir: result.Dir}, err
}

// admit returns the set to run a command in, or nil for the user's own. It adds to the
// command what the user and the agent's sandbox say.
func (h *Holder) admit(ctx context.Context, c keeper.Command, run *hold.Command, caller keeper.Peer) (*hold.Set, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	err := h.catchUp()
	switch {
	case err != nil:
		return nil, err
	case !h.state.holds() && c.Origin == hook.FromHook:
		return nil, nil
	case !h.state.holds():
		return nil, errors.New("the hold ended before the command began")
	}
	h.readUntold()
	announced, isAnnounced := h.takeAnnouncement(c)
	switch {
	case c.Origin == hook.FromHook:
		run.AnyText = true
	case isAnnounced && announced.unread != nil:
		run.Once = announced.once
		h.tellOfUnread(run, announced)
	case isAnnounced && (announced.isInDoubt || h.mayBeInline(c.Text)): // so its run is nobody's yes
		run.Once = announced.once
	case isAnnounced:
		run.Once = announced.once
		_, err = h.confirm(ctx, announced.call)
	case h.isUsers(c.Text):
		return nil, nil
	default:
		run.Once = h.askedForInline(c.Text)
	}
	if err != nil {
		return nil, err
	}
	if h.state.Refusal != "" {
		return nil, lapseError{"a skill", errors.New(h.state.Refusal)}
	}
	h.environment.Store(&c.Environment)
	set, err := h.activeSet(ctx, keeper.Enclosure{})
	if err != nil {
		return nil, err
	}
	within, err := caller.Enclosure(set.Grant(), set.Project())
	if err != nil {
		return nil, err
	}
	run.Offline = within.Offline
	if c.Origin == hook.FromConversation {
		h.enclosure = within
		if err := h.takeCopies(ctx); err != nil {
			fmt.Fprintln(run.Stderr, "skillhold guard:", inert(err.Error()))
		}
	}
	return h.activeSet(ctx, within)
}

// tellOfUnread says why a command runs without what the user was asked for, if they were.
func (h *Holder) tellOfUnread(run *hold.Command, a announcement) {
	if slices.ContainsFunc(h.questions(), func(q question) bool { return q.Call != "" && q.Call == a.call }) {
		text := fmt.Sprintf(`skillhold guard cannot tell whether the user said yes, so the command runs without it: %s. The user can send "skillhold allow".`, inert(a.unread.Error()))
		h.store.Log(h.conversation, Denied, text)
		fmt.Fprintln(run.Stderr, text)
	}
}

// followTranscript keeps track of the transcripts, which alone show that the user has declined a call or stopped a turn.
func (h *Holder) followTranscript(e *hook.Event) {
	_, isKnown := h.transcripts[e.Transcript]
	switch {
	case e.Kind == hook.SubagentStopped && e.Subagent != "":
		h.readUntold()
		delete(h.transcripts, e.Transcript)
	case !isKnown && e.Transcript != "":
		h.transcripts[e.Transcript] = 0
		if info, err := os.Stat(e.Transcript); err == nil {
			h.transcripts[e.Transcript] = info.Size()
		}
	}
	if e.Subagent == "" && e.Transcript != "" {
		h.mainTranscript = e.Transcript
	}
	if e.Kind == hook.Calling && e.Subagent == "" {
		h.readUntold()
		h.interrupted = ""
	}
}

// readUntold forgets the calls that the user has declined, and notes a turn that they have stopped.
func (h *Holder) readUntold() {
	if h.host == nil || h.host.Untold == nil {
		return
	}
	for transcript, offset := range h.transcripts {
		untold := h.host.Untold(transcript, offset)
		h.transcripts[transcript] = untold.Offset
		if transcript == h.mainTranscript { // the model can stop a subagent
			h.interrupted = cmp.Or(untold.Interrupted, h.interrupted)
		}
		for key, waiting := range h.announced {
			for i := range waiting {
				waiting[i].unread = cmp.Or(waiting[i].unread, untold.Err)
			}
			h.announced[key] = slices.DeleteFunc(waiting, func(a announcement) bool { return slices.Contains(untold.Declined, a.call) })
		}
		_ = h.dropOpenings(func(o opening) bool { return slices.Contains(untold.Declined, o.event.Call.ID) }) // at worst a pin lasts longer
	}
}

// isUsers reports whether only the user can have sent a command of which no hook has told.
func (h *Holder) isUsers(command string) bool {
	isStopped := h.turn != "" && h.turn == h.interrupted && !h.isExpanding && !h.mayBeInline(command)
	return (h.isIdle || isStopped) && len(h.state.Subagents) == 0
}

// announce notes that the agent may run a command. If the user is asked about the call, its run is
// their yes. But nothing tells which of two calls of one text runs, so then neither is taken for one.
func (h *Holder) announce(command string, a announcement) {
	key := digestOfText(command)
	wasDeclined := func(earlier announcement) bool { return earlier.subagent == "" && earlier.turn != a.turn }
	waiting := append(slices.DeleteFunc(h.announced[key], wasDeclined), a)
	if len(waiting) > 1 {
		for i := range waiting {
			waiting[i].isInDoubt = true
		}
	}
	h.announced[key] = waiting
}

func (h *Holder) takeAnnouncement(c keeper.Command) (a announcement, found bool) {
	key := digestOfText(c.Text)
	waiting := h.announced[key]
	if len(waiting) == 0 || c.Origin != hook.FromConversation {
		return announcement{}, false
	}
	h.announced[key] = waiting[1:]
	if len(waiting) == 1 {
		delete(h.announced, key)
	}
	return waiting[0], true
}

// logUnnoticed records what a command tried in vain and did without. Nobody is asked about it.
func (h *Holder) logUnnoticed(denials []*enforce.DeniedError) {
	const most = 5
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, denial := range denials[:min(len(denials), most)] {
		if h.state.holds() {
			h.logDenial(h.heldTo("a command") + ": " + inert(denial.Reason))
		}
	}
}

// noteDenials keeps what the sandbox stopped for the user, and returns what the model can do about it.
// The denials themselves tell which of the user's files exist, so they are not for the model.
func (h *Holder) noteDenials(c keeper.Command, denials []*enforce.DeniedError) (advice string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(denials) == 0 || !h.state.holds() {
		return ""
	}
	missing := missingIn(denials)
	if len(missing) == 0 {
		h.logDenial(h.heldTo("a command") + ": " + denials[0].Error())
		h.denials = append(h.denials, denials[0].Error())
		return ""
	}
	h.logDenial(h.explainMissing("a command", missing))
	h.denials = append(h.denials, missing...)
	// The agent shows the user why a typed skill's inline command failed, and no turn ends.
	isInline := h.isExpanding && c.Origin == hook.FromConversation
	if h.addQuestions(question{Capabilities: missing, Command: digestOfText(c.Text), Shown: isInline}) != nil {
		return ""
	}
	if isInline {
		return fmt.Sprintf(`skillhold guard: send "skillhold allow" to allow %s, and start it again.`, marked(missing))
	}
	if h.canAsk && c.Origin == hook.FromConversation {
		return "skillhold guard: if the command needs this, run exactly the same command again, and the user will be asked."
	}
	if h.dialog != "" && c.Origin == hook.FromConversation {
		return `skillhold guard: if the command needs this, the user can allow it by sending "skillhold allow". ` + dialogHint(h.dialog)
	}
	return `skillhold guard: if the command needs this, end your turn. The user can allow it by sending "skillhold allow".`
}

func missingIn(denials []*enforce.DeniedError) (missing []string) {
	for _, denial := range denials {
		missing = append(missing, denial.Missing...)
	}
	return slices.Compact(slices.Sorted(slices.Values(missing)))
}
