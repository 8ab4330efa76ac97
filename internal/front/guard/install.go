package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/review/lock"
)

// Plan is what an install would do.
type Plan struct {
	// Settings is the agent's file, and Added what goes into it, one key a line.
	Settings, Added string
	// Folder is where guard keeps its own files.
	Folder string
	// NoSandbox says why no skill's command can run here, if none can.
	NoSandbox error
	// WholeConversation is set if a grant outlasts the user's next message.
	WholeConversation bool
}

// Plan probes this machine with the chosen profile, and changes nothing.
func (g *Guard) Plan(ctx context.Context, choice Choice, program string) (Plan, error) {
	if runtime.GOOS == "windows" {
		return Plan{}, errors.New("guard's hooks need a POSIX shell: on Windows, run the agent and guard in WSL")
	}
	// Codex applies the user's rules only to a command of plain words, and Claude Code splits its prefix at " -".
	if paths := program + "\x00" + g.AgentHome; strings.ContainsAny(paths, "'\\\n") || strings.Contains(paths, " -") {
		return Plan{}, fmt.Errorf(`%s or %s has a quote, a backslash, a line end or " -" in it, which an agent would misread: move it`, program, g.AgentHome)
	}
	_, _, err := g.readSettings()
	if err != nil {
		return Plan{}, err
	}
	// The folder in which install is run need not be a project.
	project, err := os.MkdirTemp("", "skillhold-guard")
	if err != nil {
		return Plan{}, err
	}
	defer os.RemoveAll(project)
	h, err := g.newHost(record{Choice: choice, Program: program}, project)
	if err != nil {
		return Plan{}, err
	}
	if choice.Lock != "" && !exists(choice.Lock) {
		h.profile.Lock = "" // Install makes it
	}
	set, err := h.open(ctx, "", enclosure{}, os.LookupEnv)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Settings: g.settingsFile(), Added: g.additions(program).describe(g.Agent.events), Folder: g.folder(),
		NoSandbox: set.Sandbox(), WholeConversation: h.keepsGrants(),
	}
	return plan, set.Close()
}

// readSettings returns nil text for a missing file.
func (g *Guard) readSettings() (settings, []byte, error) {
	data, err := readFile(g.settingsFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil, err
	}
	s, err := parseSettings(data)
	if err != nil {
		return s, nil, fmt.Errorf("%s is left as it is, since it cannot be read as settings: %w", g.settingsFile(), err)
	}
	return s, data, nil
}

// withoutGuard returns the settings with guard taken out: the very bytes that install
// found, if nothing else has changed since, and nil if there was no file.
func (g *Guard) withoutGuard() ([]byte, error) {
	s, data, err := g.readSettings()
	if err != nil || data == nil {
		return nil, err
	}
	installed, damage := g.readRecord()
	var before []byte
	if installed.Before != nil {
		before = []byte(*installed.Before)
	}
	earlier, err := parseSettings(before)
	if err != nil {
		earlier, damage = s, err
	}
	g.remove(s, earlier)
	if sameJSON(s.bytes(), asJSON(data)) {
		return data, nil
	}
	// Going there and back drops what was empty before, too.
	earlier.add(g.additions(""), g.Agent.events)
	original, _ := parseSettings(before)
	if damage == nil {
		g.remove(earlier, original)
		if sameJSON(s.bytes(), earlier.bytes()) {
			return before, nil
		}
	}
	return s.bytes(), nil
}

func (g *Guard) remove(s, earlier settings) {
	s.removeHooks()
	if name := g.Agent.prefixVariable; name != "" && s.variable(name) == g.prefixFile() {
		s.restoreVariable(name, strings.TrimPrefix(earlier.variable(name), g.prefixFile()))
	}
}

// Install adds guard to the agent's settings, in place of any earlier install.
func (g *Guard) Install(choice Choice, program string) error {
	err := os.MkdirAll(g.stateFolder(), 0o700)
	if err == nil && choice.Lock != "" && !exists(choice.Lock) {
		err = lock.Record(choice.Lock, nil)
	}
	if err != nil {
		return err
	}
	done, err := stored.TakeTurn(g.settingsFile())
	if err != nil {
		return err
	}
	defer done()
	before, err := g.withoutGuard()
	if err != nil {
		return err
	}
	s, err := parseSettings(before)
	if err != nil {
		return err
	}
	installed := record{Version: formatVersion, Choice: choice, Program: program, Prefix: g.ownPrefix(s)}
	if before != nil {
		installed.Before = new(string(before))
	}
	// The settings come last, so that no hook runs before what it needs is there.
	err = errors.Join(writeJSON(g.recordFile(), installed), g.writePrefix(installed.Prefix, program), g.removeDamagedState())
	if err != nil {
		return err
	}
	s.add(g.additions(program), g.Agent.events)
	return g.writeSettings(s.bytes())
}

// ownPrefix returns the user's own shell prefix. Inside the agent, guard's has taken its place in the environment.
func (g *Guard) ownPrefix(s settings) string {
	own := cmp.Or(s.variable(g.Agent.prefixVariable), os.Getenv(g.Agent.prefixVariable))
	if own != g.prefixFile() {
		return own
	}
	earlier, _ := g.readRecord() // a damaged one has none
	return earlier.Prefix
}

// writePrefix passes what guard does not confine to the user's own prefix, if there is one.
func (g *Guard) writePrefix(own, program string) error {
	if g.Agent.prefixVariable == "" {
		return nil
	}
	next := `"$shell" -c`
	if own != "" {
		next = plain.ShellWord(own)
		if at := strings.LastIndex(own, " -"); at > 0 {
			next = plain.ShellWord(own[:at]) + own[at:]
		}
	}
	script := fmt.Sprintf(prefixScript, plain.ShellWord(g.stateFolder()), plain.ShellWord(program), g.invocation(program, "exec"),
		plain.ShellWord(g.failure(fmt.Errorf("%s is missing", program))), next)
	return errors.Join(writeFile(g.prefixFile(), []byte(script), 0o700), os.Chmod(g.prefixFile(), 0o700))
}

// writeSettings keeps a link, as from a folder of dotfiles.
func (g *Guard) writeSettings(data []byte) error {
	current, _ := readFile(g.settingsFile()) // it was read a moment ago
	switch {
	case data == nil && current != nil:
		return os.Remove(g.settingsFile())
	case bytes.Equal(data, current):
		return nil
	}
	return writeFile(realPath(g.settingsFile()), data, 0o600)
}

// removeDamagedState is the repair that a failure's message promises.
func (g *Guard) removeDamagedState() error {
	var errs []error
	for _, conversation := range g.conversations() {
		s, _ := g.readState(conversation) // a damaged one holds nothing
		if !s.holds() {
			errs = append(errs, dismiss(g.doorFile(conversation)), os.RemoveAll(g.stateFile(conversation)))
		}
	}
	return errors.Join(errs...)
}

// conversations lists those that have a state or a door.
func (g *Guard) conversations() []string {
	var ids []string
	entries, _ := os.ReadDir(g.stateFolder()) // without the folder there are none
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); id != "" {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids)
}

// Uninstall restores the settings and removes guard's files. It reports whether there was anything to remove.
func (g *Guard) Uninstall() (bool, error) {
	if !exists(g.AgentHome) {
		return false, nil
	}
	done, err := stored.TakeTurn(g.settingsFile())
	if err != nil {
		return false, err
	}
	defer done()
	_, current, err := g.readSettings()
	if err != nil {
		return false, err
	}
	restored, err := g.withoutGuard()
	if err != nil {
		return false, err
	}
	found := exists(g.folder()) || !bytes.Equal(restored, current)
	err = g.writeSettings(restored)
	if err != nil {
		return found, err
	}
	for _, conversation := range g.conversations() {
		err = errors.Join(err, dismiss(g.doorFile(conversation)))
	}
	return found, errors.Join(err, os.RemoveAll(g.folder()))
}
