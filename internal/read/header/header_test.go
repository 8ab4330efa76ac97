package header

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnvProgram(t *testing.T) {
	for argument, want := range map[string]string{"node": "node", "-S A=1 deno run": "deno", "-S -u HOME sh": "sh", "-i": "", "": ""} {
		program, ok := Header{Interpreter: "/usr/bin/env", Argument: argument}.EnvProgram()
		assert.Equal(t, want, program)
		assert.Equal(t, want != "", ok)
	}
}

// A header comes from a skill's own file.
func FuzzReadHeader(f *testing.F) {
	f.Add([]byte("#! /bin/sh -e\r\necho"))
	binary := make([]byte, 130)
	copy(binary, "\x7fELF")
	binary[32], binary[56], binary[64], binary[72], binary[96] = 64, 1, 3, 120, 10
	copy(binary[120:], "/lib/ld\x00")
	f.Add(binary)
	file := filepath.Join(f.TempDir(), "program")
	f.Fuzz(func(t *testing.T, content []byte) {
		require.NoError(t, os.WriteFile(file, content, 0o600))
		h, err := Read(file)
		require.NoError(t, err)
		assert.Contains(t, string(content), h.Interpreter)
		assert.Contains(t, string(content), h.Argument)
	})
}
