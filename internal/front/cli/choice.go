package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	name, value string
	words       []string
}

// addChoice adds such a flag, and its completion. The first word is the default.
func addChoice(command *cobra.Command, name, usage string, words ...string) *choice {
	c := &choice{name: name, value: words[0], words: words}
	command.Flags().Var(c, name, usage+": "+oneOf(words))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("there is no %s %q: use %s", c.name, word, oneOf(c.words))
	}
	c.value = word
	return nil
}

// oneWord accepts a command's only argument, if it is one of its ValidArgs.
func oneWord(command *cobra.Command, args []string) error {
	if len(args) != 1 || !slices.Contains(command.ValidArgs, args[0]) {
		return fmt.Errorf("%s takes one argument: %s", command.Name(), oneOf(command.ValidArgs))
	}
	return nil
}

func oneOf(words []string) string {
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
