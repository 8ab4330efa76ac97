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
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/stored"
)

// formatVersion is that of each file that guard stores.
const formatVersion = 1

// maxFile bounds each file that guard reads: its own, and the agent's settings.
const maxFile = 4 << 20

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

// readFile never waits on a FIFO, and refuses a file past maxFile.
func readFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, maxFile, name)
}

func readAtMost(r io.Reader, limit int, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = fmt.Errorf("%s is larger than %d MiB", what, limit>>20)
	}
	return data, err
}

func readJSON[T any](name string, value *T) error {
	data, err := readFile(name)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, value)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

func writeJSON[T any](name string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(name, append(data, '\n'), 0o600)
}

func writeFile(name string, data []byte, mode os.FileMode) error {
	err := stored.Replace(name, data, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}

// exists is true in doubt.
func exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, os.ErrNotExist)
}

// realPath returns name as it is if it leads nowhere.
func realPath(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return resolved
}
