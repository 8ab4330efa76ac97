package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestManualQuotesThisExample(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		return string(data)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }

	names, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var source string
	for _, name := range append(names, "host.yaml", "../../adapters/einotools/einotools_test.go") {
		source += read(name)
	}
	blocks := regexp.MustCompile("(?s)```(?:go|yaml)\\s(.*?)```").FindAllStringSubmatch(read("../../docs/hosts.md"), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		quoted := strings.Contains(words(source), words(block[1]))
		assert.True(t, quoted, "docs/hosts.md has code that no example has:\n%s", block[1])
	}
}
