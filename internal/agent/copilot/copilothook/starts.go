package copilothook

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/copilot"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

// startsOf returns the skills that an event starts by name.
func startsOf(site agent.Site, f *fields, e *hook.Event) ([]hook.Start, error) {
	in := hook.Fields{Input: e.Input} // a field that is no text names nothing, which is refused
	switch {
	case f.Tool == "skill" && e.Name != callFailed:
		return named(site, in.Text("skill"))
	case e.Kind == hook.Calling && f.Tool == "task":
		return preloadedBy(site, in.Text("agent_type"))
	case e.Kind == hook.SubagentStarted:
		return preloadedBy(site, f.AgentName)
	case e.Kind != hook.Prompted:
		return nil, nil
	}
	starts, err := typed(site, e.Prompt)
	if err != nil || !e.FromUser {
		return starts, err
	}
	past, err := readHistory(site, e.Conversation)
	if err != nil {
		return nil, err
	}
	// The transcript of a new conversation may not be written yet.
	preloaded, err := preloadedBy(site, append(site.FlagValues("--agent"), past.agent)...)
	return append(starts, preloaded...), err
}

func named(site agent.Site, name string) ([]hook.Start, error) {
	var builtins []string
	if folder := programFolder(); folder != "" {
		for _, e := range slices.Concat(agent.SkillsIn(filepath.Join(folder, "builtin-skills"), 1, ""), agent.SkillsIn(filepath.Join(folder, "plugins"), 3, "")) {
			builtins = append(builtins, e.Name)
		}
	}
	return hook.StartNamed(copilot.Agent.Installed(site), builtins, name)
}

// programFolder is where the running Copilot has unpacked itself.
func programFolder() string { return os.Getenv("COPILOT_CLI_RESOLVED_DIST_DIR") }

func isBuiltin(file string) bool {
	return filepath.IsAbs(programFolder()) && pathname.Within(pathname.Real(file), pathname.Real(programFolder()))
}

// A typed /NAME becomes opening, the name, folderLine and the skill's folder. Copilot escapes neither.
const opening, folderLine = `<skill-context name="`, "\nBase directory for this skill: "

// typed goes by the folders, since a name can close its quote and go on with anything.
func typed(site agent.Site, prompt string) ([]hook.Start, error) {
	if !strings.Contains(prompt, opening) {
		return nil, nil
	}
	parts := strings.Split(prompt, folderLine)
	if strings.Count(prompt, opening) >= len(parts) {
		return nil, errors.New("the message has a skill that names no folder on this machine")
	}
	installed := copilot.Agent.Installed(site)
	var starts []hook.Start
	for i, text := range parts[1:] {
		dir, _, _ := strings.Cut(text, "\n")
		file := filepath.Join(dir, "SKILL.md")
		isCutShort := func(e agent.Entry) bool { return strings.HasPrefix(e.File, dir+"\n") }
		switch {
		case !filepath.IsAbs(dir) || slices.ContainsFunc(installed, isCutShort):
			return nil, fmt.Errorf("guard cannot tell which folder is meant by %.200q: rename the one that has a line end in its name", dir)
		case isBuiltin(dir):
		case agent.Exists(file):
			starts = append(starts, hook.StartAt(installed, file))
		default: // a command shares its folder with others
			names := strings.Split(parts[i], opening)
			beside := installed.Where(func(e agent.Entry) bool { return pathname.Real(filepath.Dir(e.File)) == pathname.Real(dir) })
			found, err := hook.StartNamed(beside, nil, strings.TrimSuffix(names[len(names)-1], `">`))
			if err != nil {
				return nil, err
			}
			starts = append(starts, found...)
		}
	}
	return starts, nil
}

// preloadedBy returns the skills that the definitions of some agents give them at their start.
func preloadedBy(site agent.Site, agents ...string) ([]hook.Start, error) {
	var starts []hook.Start
	for _, name := range slices.Compact(agents) {
		if name == "" {
			continue
		}
		isIt := func(other string) bool { return strings.EqualFold(strings.TrimSuffix(other, ".agent"), name) }
		for _, definition := range copilot.CustomAgents(site) {
			if !isIt(definition.Name) && !slices.ContainsFunc(definition.Aliases, isIt) && !bytes.Contains(definition.Unparsed, []byte(name)) {
				continue
			}
			found, err := listedIn(site, definition.File)
			if err != nil {
				return nil, fmt.Errorf("the agent in %s: %w", definition.File, err)
			}
			starts = append(starts, found...)
		}
	}
	return starts, nil
}

func listedIn(site agent.Site, file string) ([]hook.Start, error) {
	data, err := hook.ReadFile(file)
	if err != nil || !bytes.Contains(data, []byte("skills")) {
		return nil, err
	}
	parsed, problem := document.Reader{}.Frontmatter(data)
	if problem != nil {
		return nil, errors.New("guard cannot read which skills it loads: make its frontmatter valid YAML")
	}
	var starts []hook.Start
	list := strings.Join(agent.Texts(parsed.Root.Get("skills")), ",")
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		found, err := named(site, name)
		if err != nil {
			return nil, err
		}
		starts = append(starts, found...)
	}
	return starts, nil
}
