package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/hold/guarded"
)

// besideUnheld refuses a skill that could act through an unconfined program: one of its own plugin's,
// or a hook in the settings, whose files it could change.
func besideUnheld(start hook.Start, unheld []hook.Program) hook.Start {
	for _, program := range unheld {
		isOwn := program.Plugin.Dir != "" && start.Plugin.Dir != "" && pathname.Real(program.Plugin.Dir) == pathname.Real(start.Plugin.Dir)
		if isOwn || program.Hook != "" {
			start.Refusal = program.Objection()
		}
	}
	return start
}

// blockUnheld switches off the plugins that have come since the install and cannot be held. It returns what to tell the user.
func (g *Guard) blockUnheld(unheld []hook.Program, e *hook.Event) string {
	if len(unheld) == 0 {
		return ""
	}
	var lines []string
	if e.Kind == hook.Opened {
		lines = append(lines, fmt.Sprintf("guard cannot hold %s. One is %s. See: skillhold guard status", plain.Plural(len(unheld), "program"), unheld[0].Text))
	}
	keys, err := g.switchOff()
	if len(keys) > 0 {
		text := fmt.Sprintf("guard cannot hold the programs of %s, so it has switched that off. Restart %s. "+
			"To run them with all of your access: skillhold guard trust PLUGIN, and install again", strings.Join(keys, " and "), g.Room.Title)
		g.Store().Log(e.Conversation, guarded.Denied, text)
		lines = append(lines, text)
	}
	if err != nil {
		lines = append(lines, "guard cannot switch a plugin off: "+err.Error())
	}
	for i, line := range lines {
		lines[i] = plain.Text("skillhold: " + line)
	}
	return strings.Join(lines, "\n")
}

// switchOff returns the plugins that were on. The record comes first, so that uninstall knows of each.
func (g *Guard) switchOff() ([]string, error) {
	if g.Room.SwitchOff == nil || g.Managed {
		return nil, nil
	}
	done, err := stored.TakeTurn(g.folder())
	if err != nil {
		return nil, err
	}
	defer done()
	installed, err := g.readRecord()
	if err != nil || installed.Observe || !installed.Answers {
		return nil, err
	}
	setup := g.setup(installed, "")
	setup.Spares, setup.SwitchedOff = g.trust(installed).CoversPlugin, nil
	edits, keys := g.Room.SwitchOff(setup)
	if len(keys) == 0 {
		return nil, nil
	}
	installed.SwitchedOff = slices.Compact(slices.Sorted(slices.Values(append(installed.SwitchedOff, keys...))))
	err = guarded.WriteJSON(g.recordFile(), installed, 0o600)
	if err == nil {
		err = g.apply(edits)
	}
	if err != nil {
		return nil, err
	}
	return keys, nil
}

// reconsider answers the agent's loading of changed settings.
func (g *Guard) reconsider(unheld []hook.Program, e *hook.Event) hook.Answer {
	notice := g.blockUnheld(unheld, e)
	if notice != "" { // the agent may show nothing of this event
		g.Store().LeaveNotice(e.Conversation, notice)
	}
	why := e.Bypass
	if g.Store().Holds(e.Conversation) && why == "" {
		why = besideUnheld(hook.Start{}, unheld).Refusal
	}
	if why == "" {
		return hook.Answer{}
	}
	reason := plain.Text("skillhold guard keeps the earlier settings, since " + why)
	g.Store().Log(e.Conversation, guarded.Denied, reason)
	return hook.Answer{Decision: hook.Deny, Reason: reason, Notice: reason}
}

// IsUnheldHook reports whether text is that of a hook in the settings that guard cannot hold.
func (g *Guard) IsUnheldHook(project, text string) bool {
	return text != "" && slices.ContainsFunc(g.Room.Inspect(g.setup(record{}, project)).Unheld, func(p hook.Program) bool { return p.Hook == text })
}
