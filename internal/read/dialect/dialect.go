// Package dialect holds what is particular to an agent, as data: the names of its
// tools and what each reaches, its variables, and where it keeps its files.
// Another agent is one more [Agent] in [All].
package dialect

import (
	"iter"
	"slices"
)

// Agent is one program that loads skills.
type Agent struct {
	// Name is what the command line calls it, and Title what its makers do.
	Name, Title string
	Tools       []Tool
	// Synonyms gives skillhold's name for each variable that the agent calls otherwise.
	Synonyms map[string]string
	Layout   Layout
}

// Layout says where an agent keeps things. Paths are slash-separated.
type Layout struct {
	// Home is the agent's folder in the user's home, unless HomeVariable names another.
	Home, HomeVariable string
	// HooksFile, in Home, holds the user's hooks.
	HooksFile string
	// Skills and Commands list the folders, from a project's top or the user's
	// home, that hold skills' folders and commands' files.
	Skills, Commands []string
	// PluginMarker is the folder that makes the one above it a plugin.
	PluginMarker string
}

// All lists the agents that skillhold knows.
var All = []*Agent{&ClaudeCode, &Codex}

// Tool returns the agent's tool of exactly that name.
func (a *Agent) Tool(name string) (Tool, bool) {
	if i := slices.IndexFunc(a.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i], true
	}
	return Tool{}, false
}

// Tools yields the tools of every agent. A name that two share comes twice.
func Tools() iter.Seq[Tool] {
	return func(yield func(Tool) bool) {
		for _, agent := range All {
			for _, tool := range agent.Tools {
				if !yield(tool) {
					return
				}
			}
		}
	}
}

// FindTool returns the first tool of that name that any agent has.
func FindTool(name string) (Tool, bool) {
	for _, agent := range All {
		if tool, found := agent.Tool(name); found {
			return tool, true
		}
	}
	return Tool{}, false
}
