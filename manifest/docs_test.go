package manifest_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualIsTrue(t *testing.T) {
	data, err := os.ReadFile("../docs/manifests.md")
	require.NoError(t, err)
	page := strings.ReplaceAll(string(data), "\r", "")

	names := map[string]string{"json": "skill.json", "yaml": "skill.yaml", "markdown": "SKILL.md"}
	samples := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		m := mustParse(t, names[sample[1]], sample[2])
		assert.NotEmpty(t, m.Capabilities, sample[2])
		assert.Empty(t, m.Warnings, sample[2])
	}

	_, table, _ := strings.Cut(page, "### allowed-tools")
	table, _, _ = strings.Cut(table, "###")
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| `(.*)` \\|$").FindAllStringSubmatch(table, -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		for entry := range strings.SplitSeq(row[1], "`, `") {
			assert.Equal(t, row[2:], declared(mustParse(t, "SKILL.md", skillMD("allowed-tools: "+entry))), entry)
		}
	}
}
