//go:build unix

package selector_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/internal/testkit/seeded"
	"github.com/skillhold/skillhold/selector"
)

// The parser is not the shell that will run a command, so real shells judge it:
// whatever "good *" covers must start no other program and write no file.
func TestRealShellsRunOnlyWhatIsCovered(t *testing.T) {
	root := layOut(t, "bin/", "work/")
	for name, body := range map[string]string{"good": "", "evil": "echo >" + root + "/work/ran"} {
		require.NoError(t, os.WriteFile(root+"/bin/"+name, fmt.Appendf(nil, "#!/bin/sh\n%s\n", body), 0o755))
	}
	shells := []string{"/bin/sh"}
	if bash, err := exec.LookPath("bash"); err == nil {
		shells = append(shells, bash)
	}
	misbehaves := func(shell, text string) bool {
		command := exec.Command(shell, "-c", text+"\nwait")
		command.Dir, command.Env = root+"/work", []string{"PATH=" + root + "/bin"}
		_ = command.Run() // its status does not matter
		made, err := os.ReadDir(root + "/work")
		require.NoError(t, err)
		for _, entry := range made {
			require.NoError(t, os.Remove(root+"/work/"+entry.Name()))
		}
		return len(made) > 0
	}
	require.True(t, misbehaves(shells[0], "good; evil"), "the control")

	set := selector.NewSet(declared(t, described(), selector.Command, "good *")...)
	tokens := []string{
		" ", " ", "evil", " evil", "good", ";", "\n", "\r", "&", "|", "#", `\`, "\\\n", "'", `"`, "$", "(", ")", "`",
		">", "<", "/dev/null", "&>/dev/null", "2>&1", "{", "}", ",", "!", "=", "$(evil)", ";evil",
	}
	covered := 0
	seeded.Check(t, 1500, func(t *rapid.T) {
		text := "good " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 2, 7).Draw(t, "tokens"), "")
		if !allows(described(), set, selector.Command, text) {
			return
		}
		covered++
		for _, shell := range shells {
			require.False(t, misbehaves(shell, text), "%s -c %q", shell, text)
		}
	})
	require.Greater(t, covered, 30)
}
