// Package guard holds skills to their grants inside an agent that somebody else wrote.
//
// The agent starts [Guard.Hook] at each prompt and before each tool call. While no
// skill is active, the hook finds no state for the conversation and says nothing.
// When a skill starts, the hook starts a keeper ([Guard.Keep]): one process for the
// conversation, which loads the skills, answers the later hooks in turn, and runs the
// commands that [Guard.Exec] brings it. The keeper ends with the grant or with the
// agent. The state file is the record, so a keeper that was killed is replaced.
//
// What is particular to an agent is its [Agent].
package guard

import (
	"fmt"
	"path/filepath"

	"github.com/skillhold/skillhold/enforce"
)

// formatVersion is that of each file that guard stores.
const formatVersion = 1

// Guard is one installation, for one agent.
type Guard struct {
	Agent *Agent
	// AgentHome is the agent's own folder, such as ~/.claude.
	AgentHome string
	// Profile reads the chosen profile, with this machine's variables bound.
	Profile func(Choice) (enforce.Config, error)
}

// Choice is what the user chose at install. Files are absolute.
type Choice struct {
	Host  string   `json:"host"`
	Lock  string   `json:"lock,omitempty"`
	Tiers []string `json:"tiers,omitempty"`
	// Home is the user's. It is recorded because a project's settings can set any variable.
	Home string `json:"home"`
}

// record is what install leaves for the hooks, and for uninstall.
type record struct {
	Version int `json:"version"`
	Choice
	Program string `json:"program"`
	// Prefix is the user's own shell prefix, if there is one.
	Prefix string `json:"prefix,omitempty"`
	// Before is the settings file as it was, or nil if there was none.
	Before *string `json:"before"`
}

func (g *Guard) folder() string       { return filepath.Join(g.AgentHome, "skillhold") }
func (g *Guard) recordFile() string   { return filepath.Join(g.folder(), "install.json") }
func (g *Guard) prefixFile() string   { return filepath.Join(g.folder(), "shell") }
func (g *Guard) denialFile() string   { return filepath.Join(g.folder(), "denied.json") }
func (g *Guard) stateFolder() string  { return filepath.Join(g.folder(), "state") }
func (g *Guard) settingsFile() string { return filepath.Join(g.AgentHome, g.Agent.Layout.HooksFile) }

// approvalsFile is the lock that adds to grants where the user chose none. It outlasts an uninstall.
func (g *Guard) approvalsFile() string { return filepath.Join(g.AgentHome, "skillhold.lock") }

func (g *Guard) stateFile(conversation string) string {
	return filepath.Join(g.stateFolder(), conversation+".json")
}

func (g *Guard) doorFile(conversation string) string {
	return filepath.Join(g.stateFolder(), conversation+".door")
}

// repair ends the message of each failure of guard's own.
func (g *Guard) repair() string {
	return fmt.Sprintf("To repair guard, run: skillhold guard install --agent %[1]s. "+
		"To remove it, run: skillhold guard uninstall --agent %[1]s, or delete its entries in %[2]s.", g.Agent.Name, g.settingsFile())
}

func (g *Guard) failure(err error) string {
	return fmt.Sprintf("skillhold guard cannot decide, so it denies: %v. %s", err, g.repair())
}

func (g *Guard) readRecord() (record, error) {
	var r record
	err := readJSON(g.recordFile(), &r)
	if err == nil && (r.Version != formatVersion || r.Host == "" || !filepath.IsAbs(r.Program) || !filepath.IsAbs(r.Home)) {
		err = fmt.Errorf("%s is damaged, or from a later skillhold", g.recordFile())
	}
	return r, err
}
