//go:build linux && (amd64 || arm64)

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

func TestWithoutASandbox(t *testing.T) {
	sandboxtest.Require(t, sandbox.Namespaces)
	sandboxtest.Isolated(t, func() {
		sandboxtest.Fault{Call: unix.SYS_LANDLOCK_CREATE_RULESET, Errno: unix.ENOSYS}.Inject(t)
		got := transcript(t)

		assert.Regexp(t, `skill "sort-lines": capability "shell:run:sort \*" has no enforcement point: .*Landlock`, got)
		assert.NotContains(t, got, "2 timeout")
	})
}
