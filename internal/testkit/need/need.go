// Package need decides what becomes of a test on a machine that lacks something,
// and whether the long tests run.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Requirement is a variable. Set to 1, it says that this machine must have such things.
type Requirement string

// The things that a machine can be required to have.
const (
	Agents  Requirement = "SKILLHOLD_REQUIRE_AGENTS"
	Sandbox Requirement = "SKILLHOLD_REQUIRE_SANDBOX"
	Tools   Requirement = "SKILLHOLD_REQUIRE_TOOLS"
)

// Unmet ends the test. It skips, or fails if the requirement is set.
func Unmet(t testing.TB, requirement Requirement, reason string) {
	t.Helper()
	if os.Getenv(string(requirement)) == "1" {
		t.Fatalf("%s=1, but: %s", requirement, reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program on PATH, or ends the test as [Unmet] does for [Tools].
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unmet(t, Tools, err.Error())
	}
	return path
}

// Long reports whether SKILLHOLD_LONG_TESTS=1 asks for the soaks and other long runs.
func Long() bool { return os.Getenv("SKILLHOLD_LONG_TESTS") == "1" }
