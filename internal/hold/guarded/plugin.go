package guarded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/keeper"
	"github.com/skillhold/skillhold/internal/launch/recap"
)

// RunPlugin runs a plugin's hook or server in a sandbox of its own, whether or not a skill is active.
// It gets the plugin's folder and data, the project, and what the user has allowed the plugin.
func (h *Host) RunPlugin(ctx context.Context, store Store, c hook.Command, dir string, streams keeper.Streams) (code int, err error) {
	subject := PluginSubject(c.Plugin)
	var capabilities []string
	if c.Data != "" {
		capabilities = append(capabilities, "?"+kinds.Write+":"+pathname.Real(c.Data))
	}
	for _, file := range c.Reads {
		capabilities = append(capabilities, "?"+kinds.Read+":"+pathname.Real(file))
	}
	own := *h
	own.Profile.ReadOnly = slices.Concat(h.Profile.ReadOnly, c.State)
	if lock := h.Profile.Lock; lock != "" { // it says which skills start, and a plugin's programs are none
		own.Profile.Lock, own.Profile.ReadOnly = "", append(own.Profile.ReadOnly, LiteralPaths(lock)...)
	}
	set, err := own.open(ctx, hold.Config{ID: "plugin " + subject.Name, LookupEnv: os.LookupEnv, ReuseProbes: true, Journal: h.journal("", subject.Name)})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, set.Close()) }()

	err = set.AddPrograms(ctx, subject)
	if err == nil {
		err = keep(ctx, set, capabilities...)
	}
	if err != nil {
		fmt.Fprintln(streams.Stderr, inert(fmt.Sprintf("skillhold guard cannot hold the plugin %s, so it does not run: %v. "+
			"To run it unconfined: skillhold guard trust %s", subject.Name, err, shellWord(subject.Name))))
		return hook.NotStarted, nil
	}
	result, err := set.Run(ctx, hold.Command{Text: c.Text, Exports: c.Exports(), Dir: dir, Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr})
	if missing := missingIn(result.Denials); len(missing) > 0 {
		text := fmt.Sprintf("the plugin %s was denied %s. To allow that, run: %s", inert(subject.Name), marked(missing), AllowCommand(subject.Name, missing))
		store.Log(c.Conversation, Denied, text)
		if result.Code != 0 {
			store.LeaveNotice(c.Conversation, "skillhold: "+text)
		}
	}
	if held := recap.Waiting(set.Journal().AllHeld()); len(held) > 0 {
		store.LeaveNotice(c.Conversation, inert(fmt.Sprintf(`skillhold: the plugin %s changed %s, which is held back. You can send "skillhold keep".`, subject.Name, held[0].Path)))
	}
	return result.Code, err
}
