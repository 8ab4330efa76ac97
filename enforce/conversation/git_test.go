package conversation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skillhold/skillhold/internal/point/sandbox"
)

func TestFileToolsCannotChangeWhatGitTakesHooksAndSettingsFrom(t *testing.T) {
	r := confined(t, sandbox.Namespaces, workspace).skill("editor", writesProject)
	r.write("project/.git/config", "[core]\n\thooksPath = checks\n[include]\n\tpath = ../shared.conf\n\tpath = ../later.conf\n")
	r.write("project/checks/pre-commit", "true\n")
	r.write("project/shared.conf", "")
	r.write("project/linked/.git", "gitdir: ../store\n")
	r.write("project/store/config", "")
	r.write("project/bare/HEAD", "ref: refs/heads/main\n")
	r.begin("editor")

	for _, path := range []string{
		"checks/pre-commit", "checks/pre-push", "shared.conf", "later.conf", "store/config", "store/hooks/pre-push", "bare/config",
	} {
		t.Run(path, func(t *testing.T) {
			denied := r.denied("write_file", args{"path": path, "content": "x"})
			assert.Contains(t, denied.Reason, "read-only")
			assert.Empty(t, denied.Missing)
		})
	}
	for _, path := range []string{"notes.txt", "checks.txt", "config", "linked/config", "bare/description"} {
		r.call("write_file", args{"path": path, "content": "x"})
		assert.Equal(t, "x", r.read("project/"+path))
	}
}
