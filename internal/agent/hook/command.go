package hook

import (
	"context"
	"encoding/base64"
	"fmt"
	"os/exec"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/base/plain"
)

// NotStarted is the exit status of a command that guard did not run.
const NotStarted = 126

// Origin says whose a command is.
type Origin string

// The origins.
const (
	FromConversation Origin = ""        // the model's, a skill's inline command, or one that the user types
	FromPlugin       Origin = "plugin"  // a plugin's hook or server
	FromHook         Origin = "hook"    // a hook in the user's or the project's settings
	FromSettings     Origin = "setting" // another program that those settings name, such as a server
)

// Command is shell text that an agent is about to run.
type Command struct {
	Conversation, Text string
	Origin             Origin
	// Unreadable says why Text is not known, if it is not. Such a command cannot be confined.
	Unreadable string
	// Free is the program and arguments that run it unconfined. If it is nil, it runs confined or not at all.
	Free []string
	// DirFile is where the agent expects the last working directory, if anywhere.
	DirFile string
	// Process, if it is set, names a run of the agent whose hooks must have checked in.
	Process string

	// Variables has those that the agent sets for it, as NAME=VALUE.
	Variables []string

	// These are of a hook or a server.
	Project string
	// Data is the folder in which the plugin keeps its state.
	Plugin agent.Plugin
	Data   string
	// State has the entries of read_only that lift it from the files in which the plugin keeps its state in the project.
	State []string
	// Reads lists the files that the agent points a plugin's hook to, such as the transcript.
	Reads []string
	// Vet, if it is set, takes out of a confined hook's output what would act with the user's authority.
	Vet func(output []byte) (vetted []byte, dropped []string)
}

// Exports returns shell text that sets the command's variables.
func (c Command) Exports() string {
	var text strings.Builder
	for _, variable := range c.Variables {
		fmt.Fprintf(&text, "export %s; ", plain.ShellWord(variable))
	}
	return text.String()
}

// Rewrite returns shell text that hands a command to guard, for an agent that lets a hook change one.
// It opens with the command for the user to read. The command itself follows where no shell reaches it,
// so that the user's rules match it as before. All that is added is plain words, or those rules would not apply.
func Rewrite(setup Setup, conversation, command string) string {
	return HandOver(setup, conversation, command) + "\n" + command
}

// HandOver is the part of [Rewrite] that runs.
func HandOver(setup Setup, conversation, command string) string {
	return fmt.Sprintf("%s\n%s %s %s\nexit", shown(command), plain.ShellWord(Runner(setup).File), conversation, encoded(command))
}

// Runner is the script that [HandOver] calls. An agent may save "always allow" as a rule about a line's
// first word, so that word must be able to do nothing else. Both "exec" and skillhold itself can.
func Runner(setup Setup) Edit {
	const text = "#!/bin/sh\n# Written by skillhold guard.\nexec %s --conversation \"$1\" -- \"$2\"\n"
	return Edit{File: setup.Script("skillhold-held"), Data: fmt.Appendf(nil, text, setup.Invocation("exec")), Mode: 0o700}
}

// RewriteWithExec is [Rewrite] without the [Runner], for an agent that saves no rule about a first word.
// Its installs have no such script, so the two cannot be one.
func RewriteWithExec(setup Setup, conversation, command string) string {
	return fmt.Sprintf("%s\nexec %s --conversation %s -- %s\nexit %d\n%s", shown(command), setup.Invocation("exec"), conversation, encoded(command), NotStarted, command)
}

func shown(command string) string {
	return fmt.Sprintf(": '%.400s'", plain.Text(strings.NewReplacer("'", "’", "\n", " ⏎ ").Replace(command)))
}

func encoded(command string) string { return base64.RawURLEncoding.EncodeToString([]byte(command)) }

// CheckWhole fails for text that is no command by itself. An agent may put that of [Rewrite] in parentheses, as
// Gemini CLI does, and what followed a stray one or a syntax error would run unconfined. So it is bash that must judge.
func CheckWhole(command string) error {
	ctx, cancel := context.WithTimeout(context.Background(), Deadline)
	defer cancel()
	parser := exec.CommandContext(ctx, "bash", "-n")
	parser.Stdin, parser.Env = strings.NewReader(command), []string{}
	complaint, err := parser.CombinedOutput()
	if err != nil {
		return fmt.Errorf("skillhold guard: bash cannot read this command (%w): %.300q", err, complaint)
	}
	return nil
}

// Rewrites is part of the [Protocol] of an agent that runs the text of [Rewrite], and loads nothing by itself.
type Rewrites struct{}

// Loads is part of [Protocol].
func (Rewrites) Loads(agent.Site, string, string) ([]Reach, error) { return nil, nil }

// Unwrap is part of [Protocol].
func (Rewrites) Unwrap(_ Setup, conversation, argument string) (Command, error) {
	text, err := base64.RawURLEncoding.DecodeString(argument)
	return Command{Conversation: conversation, Text: string(text)}, err
}
