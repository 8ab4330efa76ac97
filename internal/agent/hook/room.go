package hook

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/plain"
)

// Room is all that is particular to guarding one agent.
type Room struct {
	*agent.Agent
	Protocol
	Installer
	// Command is the name of the agent's program.
	Command string
	// Gaps lists the ways in which the agent goes ahead without guard. The user hears of them before an install.
	// ManagedGaps are those of an install for every user.
	Gaps, ManagedGaps []string
	// SkipsManagedHooks is set if the agent may leave out the machine's hooks, and still run the user's own.
	SkipsManagedHooks bool
	// NextStep is what the user must do after an install.
	NextStep string
	// Settings lists what decides how the agent runs, in the user's home or a project, besides its own folder.
	Settings []string
	// Unasked lists the commands that the agent runs without asking, which authors so leave out of a skill's rules.
	Unasked []string
	// HoldsHooks is set if a skill's own hooks reach [Protocol.Unwrap].
	HoldsHooks bool
	// IsBuiltin, if it is set, reports whether a SKILL.md came with the agent.
	IsBuiltin func(site agent.Site, file string) bool
	// SwitchOff, if it is set, returns the edits that switch off each plugin which guard cannot hold and [Setup.Spares] does not spare, and their keys.
	SwitchOff func(Setup) ([]Edit, []string)
	// StateOf, if it is set, is [Command.State] for a plugin.
	StateOf func(plugin string) []string
	// Untold, if it is set, reads an [Event.Transcript] from an offset on.
	Untold func(transcript string, offset int64) Untold
}

// Untold is what the user has done without any event.
type Untold struct {
	// Declined lists the calls that never ran, and Interrupted is the latest turn that was stopped.
	Declined    []string
	Interrupted string
	// Offset is where to read on.
	Offset int64
	// Err is set if a decline may have been missed.
	Err error
}

// ReadingCommands is [Room.Unasked] for an agent that runs those unasked which only read.
var ReadingCommands = []string{
	"cat *", "cut *", "echo *", "find *", "grep *", "head *", "ls *", "nl *", "pwd", "rg *", "sed -n *", "stat *", "tail *", "tr *", "uniq *",
	"wc *", "which *", "git branch", "git branch --show-current", "git diff *", "git log *", "git show *", "git status *",
}

// Protocol turns an agent's events into ours, and our answers into its.
type Protocol interface {
	// Read takes the input of one hook. Setup has the hook's working directory as its project.
	Read(setup Setup, input []byte) (*Event, error)
	// Write answers an event that Read returned.
	Write(w io.Writer, setup Setup, e *Event, answer Answer) error
	// Loads returns what the agent itself reads and runs as a skill starts in dir, without
	// calling a hook. It fails if that cannot be held.
	Loads(site agent.Site, dir, file string) ([]Reach, error)
	// Unwrap reads the arguments of "guard exec", through which the agent runs a command.
	Unwrap(setup Setup, conversation, argument string) (Command, error)
}

// Installer says what to change in an agent's files. It writes nothing.
type Installer interface {
	// Attach adds guard, in place of any earlier install. Its edits are made in order.
	Attach(Setup) ([]Edit, Saved, error)
	// Detach takes guard out. It returns no edit if guard is not there.
	Detach(Setup) ([]Edit, error)
	Inspect(Setup) Findings
}

// Setup is one installation of guard, for one agent.
type Setup struct {
	agent.Site
	// Name is the agent's.
	Name string
	// Program is skillhold, and Folder is where the install keeps its own files.
	Program, Folder string
	// State is the user's folder for what a room notes about conversations.
	State string
	// Managed is set for an install in the machine's settings, which serves every user.
	Managed bool
	// Spares, if it is set, has an install switch off each other plugin whose programs guard cannot hold.
	Spares func(agent.Plugin) bool
	Saved
}

// Saved is what one install leaves for the next, and for uninstall.
type Saved struct {
	// Prefix is the program that the user had each command wrapped in, if any.
	Prefix string `json:"prefix,omitempty"`
	// Before is the settings file as it was, or nil if there was none.
	Before *string `json:"before"`
	// SwitchedOff lists the plugins that the install has switched off, as the settings name them.
	SwitchedOff []string `json:"switched_off,omitempty"`
}

// Edit gives a file new contents, or removes it if Data is nil.
type Edit struct {
	File string
	Data []byte
	Mode fs.FileMode
	// Added shows the user what is new, one key a line. It is empty for a file of guard's own.
	Added string
}

// Findings is how an install stands in one project.
type Findings struct {
	// Damage lists what another install would repair.
	Damage []string
	// Off lists the settings that keep the agent from running guard's hooks.
	Off []string
	// Warnings lists what may keep it from that.
	Warnings []string
	// Unheld lists the programs that the agent starts without guard.
	Unheld []Program
	// OwnHooks has the text of the user's own hooks that run a command.
	OwnHooks []string
}

// Program describes a hook or a server, and names the plugin that brings it, if any.
type Program struct {
	Text   string
	Plugin agent.Plugin
	// Hook is the command of one in the user's or the project's settings, by which it can be trusted.
	Hook string
}

// Objection says why the program stands in a skill's way, and how to accept it.
func (p Program) Objection() string {
	return fmt.Sprintf("guard cannot hold %s. To run that with all of your access: skillhold guard trust %s", p.Text, plain.ShellWord(cmp.Or(p.Hook, p.Plugin.Name)))
}

// SwitchedOffLine is for the [Edit.Added] of a plugin that is switched off in a table of the settings.
func SwitchedOffLine(table, key string, p Program) string {
	return "\n  " + plain.Text(fmt.Sprintf("%s.%q: false, since %s, and install again", table, key, p.Objection()))
}

// ManagedRoot has a folder for each agent that is guarded for every user of the machine.
const ManagedRoot = "/etc/skillhold"

// ManagedRecord is there if an agent is guarded so.
func ManagedRecord(name string) string { return filepath.Join(ManagedRoot, name, "install.json") }

// An agent goes ahead at its Timeout. So a hook gives up at its Deadline, and one that hangs is killed at the Cutoff.
const (
	Deadline = 30 * time.Second
	Cutoff   = 35 * time.Second
	Timeout  = 120 * time.Second
)

// Invocation is the shell text that runs one of guard's own commands, "hook" or "exec".
func (s Setup) Invocation(command string) string {
	place := "--agent-home " + plain.ShellWord(s.AgentHome)
	if s.Managed {
		place = "--managed"
	}
	return fmt.Sprintf("%s guard %s --agent %s %s", plain.ShellWord(s.Program), command, s.Name, place)
}

// Repair ends the message of each failure of guard's own.
func (s Setup) Repair() string {
	flags := "--agent " + s.Name
	if s.Managed {
		flags += " --managed"
	}
	return fmt.Sprintf("To repair guard, run: skillhold guard install %[1]s. To remove it, run: skillhold guard uninstall %[1]s", flags)
}

// Script returns the path of a script in the install's folder.
func (s Setup) Script(name string) string { return filepath.Join(s.Folder, name) }
