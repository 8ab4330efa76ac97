package guard

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/read/shelltext"
)

func TestAHookThatIsKeptWaitingFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	never, writer := io.Pipe()
	defer writer.Close()
	assert.ErrorContains(t, (&Guard{Agent: &codex}).Hook(ctx, never, io.Discard), "no answer")
}

func TestWhatIsTooLongIsRefused(t *testing.T) {
	_, err := readEvent(rand.Reader) // it never ends
	require.ErrorContains(t, err, "over 32 MiB")
	file := filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.WriteFile(file, make([]byte, maxFile+1), 0o600))
	_, err = readFile(file)
	require.ErrorContains(t, err, "over 4 MiB")
	_, err = attachmentsIn(strings.Repeat("@a ", maxMentions+1), nil)
	require.ErrorContains(t, err, "too many to check")
}

func BenchmarkReaders(b *testing.B) {
	for _, lines := range []int{100, 1000} {
		text := strings.Repeat("cat skills/a/notes.md | sort > @out\n", lines)
		input := `{"hook_event_name": "PreToolUse", "session_id": "a", "cwd": "/", "tool_name": "Bash", "tool_input": {"command": ` + string(encode(text)) + "}}"
		for _, reader := range []struct {
			name string
			read func() error
		}{
			{"event", func() error { _, err := readEvent(strings.NewReader(input)); return err }},
			{"command", func() error { _, err := pathsIn(text, "/project", "/home"); return err }},
			{"patch", func() error { _, err := patchPaths("*** Add File: a\n" + text); return err }},
			{"attachments", func() error { _, err := attachmentsIn(text, nil); return err }},
		} {
			b.Run(fmt.Sprintf("%s/%d lines", reader.name, lines), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, reader.read())
				}
			})
		}
	}
}

func TestACommandsWordsAreFollowedToASkill(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("guard does not run on Windows")
	}
	for _, test := range []struct{ name, command string }{
		{"plain", "cat /home/skills/a/SKILL.md"},
		{"a tilde", "sed -n 1,9p ~/skills/a/SKILL.md | head"},
		{"a variable", `d="$HOME/skills"; cat "$d/a/SKILL.md"`},
		{"after cd", "cd /home/skills && cd a && cat SKILL.md"},
		{"redirected", "cat < /home/skills/a/SKILL.md"},
		{"braces", "cat /home/skills/{a,b}/SKILL.md"},
		{"a loop", "for s in a; do cat /home/skills/$s/SKILL.md; done"},
		{"a script in a word", `python3 -c 'print(open("/home/skills/a/SKILL.md").read())'`},
	} {
		t.Run(test.name, func(t *testing.T) {
			paths, err := pathsIn(test.command, "/project", "/home")
			require.NoError(t, err)
			assert.Contains(t, paths, "/home/skills/a/SKILL.md")
		})
	}
	for _, command := range []string{"cat $UNSET_HERE/SKILL.md", "cat `pwd`/SKILL.md", "cat SKILL.md (", `for s in a b; do cat "skills/$s/SKILL.md"; done`} {
		_, err := pathsIn(command, "/project", "/home")
		assert.ErrorContains(t, err, "plain path", command)
	}
}

func TestEachPathOfAPatchIsFound(t *testing.T) {
	paths, err := patchPaths("*** Begin Patch\r\n  *** Add File: a\n+*** Add File: no\n*** Update File: b c\n*** Move to: d\n *** bold\n*** Delete File: e\n*** End Patch")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b c", "d", "e"}, paths)
	for _, patch := range []string{"", "*** Add File: a\n*** Environment ID: far", strings.Repeat("*** Add File: a\n", maxPatchPaths+1)} {
		_, err := patchPaths(patch)
		assert.Error(t, err)
	}
}

func TestEachSpellingOfAnAttachmentIsFound(t *testing.T) {
	names, err := mentionsIn("@a, @b#L1-2. x@no\u00a0@c\u3002@d @\" e f \" `@no`")
	require.NoError(t, err)
	assert.Subset(t, names, []string{"a", "b", "d", "e f"})
	assert.NotContains(t, names, "no")
}

func TestAPlaceholderHidesNoAttachment(t *testing.T) {
	for _, text := range []string{"@secret$ARGUMENTS", "$ARGUMENTS[0]@secret", "@sec$a-bret", "---@secret"} {
		names, err := attachmentsIn(text+" @$1 @src/$ARGUMENTS.go", []string{"a a-b"})
		require.NoError(t, err)
		assert.Contains(t, names, "secret", text)
	}
	for _, text := range []string{"@./$0/../secret", "$1@./$0/../secret", "@$0$1", "@${CLAUDE_SESSION_ID}", "@${user_config.file}"} {
		_, err := attachmentsIn(text, nil)
		assert.ErrorContains(t, err, "cannot tell which file", text)
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(`{"hook_event_name": "PreToolUse", "session_id": "a", "cwd": "/", "tool_name": "Bash", "tool_input": {"command": "ls"}}`)
	f.Fuzz(func(t *testing.T, input string) {
		e, err := readEvent(strings.NewReader(input))
		if err == nil {
			assert.NotContains(t, e.Conversation, "/")
		}
	})
}

// FuzzText covers the readers of a command, a patch, a skill's body and a prompt.
func FuzzText(f *testing.F) {
	f.Add("for s in {a,b}; do cd skills/$s && cat SKILL.md; done")
	f.Add("*** Begin Patch\n*** Add File: a\n @\"b\" [$c](d)")
	f.Add("true && eval 'a '\"'\"'b' < /dev/null && pwd -P >| file")
	f.Add("\r\r\r\r\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = pathsIn(strings.ReplaceAll(text, "/", "_"), dir, dir) // patterns stay in the folder
		_, _ = patchPaths(text)
		arguments, _ := claudeValues([]byte(text), "arguments")
		_, _ = attachmentsIn(text, arguments)
		_, _, _ = unwrap(text)
		codexMention().FindAllString(text, -1)
		if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
			command, _, err := unwrap("true && eval " + plain.ShellWord(text) + " < /dev/null && pwd -P >| file")
			if strings.Contains(text, "\r\n") {
				require.ErrorContains(t, err, "carriage return")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, text, command)
		}
	})
}

func FuzzSettings(f *testing.F) {
	f.Add(`{"env": {"A": "b"}, "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}, "x": [1]}`)
	g := &Guard{Agent: &claudeCode, AgentHome: "/home"}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSettings([]byte(text))
		if err != nil {
			return
		}
		earlier, _ := parseSettings([]byte(text))
		s.add(g.additions("/skillhold"), g.Agent.events)
		s, err = parseSettings(s.bytes())
		require.NoError(t, err)
		assert.True(t, s.has(toolCalled, g.additions("/skillhold").Hooks[toolCalled]))
		g.remove(s, earlier)
		_, err = parseSettings(s.bytes())
		require.NoError(t, err)
		assert.NotContains(t, string(s.bytes()), "'/skillhold' guard")
	})
}

// To bash, the second command names one file, which a skill could bring as a link.
func TestACarriageReturnDoesNotPartTheFilesThatArePrinted(t *testing.T) {
	dir := t.TempDir()
	files := []string{filepath.Join(dir, "SKILL.md")}
	assert.True(t, onlyPrints("cat SKILL.md SKILL.md", files, dir, dir))
	assert.False(t, onlyPrints("cat SKILL.md\rSKILL.md", files, dir, dir))
}

func TestDeepNestingTakesLittleStack(t *testing.T) {
	_, err := parseShell(strings.Repeat("$(", 100) + "a" + strings.Repeat(")", 100))
	require.NoError(t, err)
	_, err = parseShell(strings.Repeat("$(", maxCommand/2))
	assert.ErrorIs(t, err, shelltext.ErrTooDeep)
}
