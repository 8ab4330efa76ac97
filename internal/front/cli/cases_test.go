//go:build unix

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// blackBoxCase runs in a folder of its own, whose real path @T@ stands for.
type blackBoxCase struct {
	Name string `json:"name"`
	// Capabilities is short for a file s/skill.json.
	Capabilities jsontext.Value `json:"capabilities"`
	// Files holds text, or an object with a text and an encoding.
	Files map[string]jsontext.Value `json:"files"`
	Dirs  []string                  `json:"dirs"`
	Links map[string]string         `json:"links"`
	// Host is a built-in profile's name, or a profile without its version.
	Host  jsontext.Value `json:"host"`
	Flags []string       `json:"flags"`
	Paths []string       `json:"paths"`
	// Can gives the answer of "skillhold can s CAPABILITY".
	Can  map[string]bool `json:"can"`
	Want expectation     `json:"want"`
}

// expectation speaks of the first skill, apart from verdicts, errors and warnings.
// What is absent is not checked.
type expectation struct {
	Exit     *int     `json:"exit"`
	Verdicts []string `json:"verdicts"`
	Errors   []string `json:"errors"`
	// Warnings must be among those found. An empty list allows none.
	Warnings     []string            `json:"warnings"`
	Name         string              `json:"name"`
	Capabilities []string            `json:"capabilities"`
	Status       map[string]string   `json:"status"`
	Resources    map[string][]string `json:"resources"`
	Point        map[string]string   `json:"point"`
	// Conditions are enforced, canonical and enumerable.
	Conditions map[string][]bool `json:"conditions"`
	// At is the first error's line, and perhaps its column.
	At   []int    `json:"at"`
	Says []string `json:"says"`
}

type reportedSkill struct {
	Name         string `json:"name"`
	Verdict      string `json:"verdict"`
	Capabilities []struct {
		Capability string   `json:"capability"`
		Status     string   `json:"status"`
		Point      string   `json:"point"`
		Resources  []string `json:"resources"`
		Enforced   bool     `json:"enforced"`
		Canonical  bool     `json:"canonical"`
		Enumerable bool     `json:"enumerable"`
	} `json:"capabilities"`
	Findings []struct {
		Code     string `json:"code"`
		Severity string `json:"severity"`
		Line     int    `json:"line"`
		Column   int    `json:"column"`
		Message  string `json:"message"`
		Hint     string `json:"hint"`
	} `json:"findings"`
}

func TestBlackBoxCases(t *testing.T) {
	files, err := filepath.Glob("../../../testdata/cases/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		var cases []jsontext.Value
		require.NoError(t, json.Unmarshal(data, &cases))
		for _, text := range cases {
			root, err := filepath.EvalSymlinks(t.TempDir())
			require.NoError(t, err)
			var c blackBoxCase
			require.NoError(t, json.Unmarshal(bytes.ReplaceAll(text, []byte("@T@"), []byte(root)), &c, json.RejectUnknownMembers(true)))
			t.Run(filepath.Base(file)+"/"+c.Name, func(t *testing.T) {
				t.Chdir(root)
				t.Setenv("HOME", filepath.Join(root, "real-home"))
				c.run(t)
			})
		}
	}
}

// runMain runs the command in this process.
func runMain(args ...string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = Main(args, strings.NewReader(""), &out, &errOut)
	return status, out.String(), errOut.String()
}

func (c *blackBoxCase) run(t *testing.T) {
	flags := slices.Concat(c.Flags, c.layOut(t))
	if c.Paths == nil {
		c.Paths = []string{"s"}
	}
	status, stdout, stderr := runMain(slices.Concat([]string{"check", "--format", "json"}, flags, c.Paths)...)

	wantStatus := exitOK
	if c.Want.Exit != nil {
		wantStatus = *c.Want.Exit
	} else if slices.Contains(c.Want.Verdicts, "rejected") || slices.Contains(c.Want.Verdicts, "invalid") {
		wantStatus = exitRefused
	}
	assert.Equal(t, wantStatus, status, stderr)

	var report struct {
		Skills []reportedSkill `json:"skills"`
	}
	if status != exitUsage {
		require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	}
	c.Want.assertFindings(t, report.Skills, stderr)
	if len(report.Skills) > 0 {
		c.Want.assertSkill(t, report.Skills[0])
	}

	for capability, yes := range c.Can {
		status, stdout, _ := runMain(slices.Concat([]string{"can"}, flags, []string{"s", capability})...)
		assert.Equal(t, map[bool]int{true: exitOK, false: exitRefused}[yes], status, "can %s: %s", capability, stdout)
	}
}

// layOut makes the case's files, and returns the flags that name its host.
func (c *blackBoxCase) layOut(t *testing.T) []string {
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	for _, dir := range c.Dirs {
		require.NoError(t, os.MkdirAll(dir, 0o755))
	}
	for name, body := range c.Files {
		write(name, encoded(t, body))
	}
	if c.Capabilities != nil {
		write("s/skill.json", `{"name": "s", "capabilities": `+string(c.Capabilities)+"}")
	}
	for name, target := range c.Links {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.Symlink(target, name))
	}
	switch c.Host.Kind() {
	case '{':
		write("host.json", `{"version": 1, `+string(c.Host[1:]))
		return []string{"--host", "host.json"}
	case '"':
		return []string{"--host", strings.Trim(string(c.Host), `"`)}
	}
	return nil
}

func encoded(t *testing.T, body jsontext.Value) string {
	var file struct {
		Text     string `json:"text"`
		Encoding string `json:"encoding"`
	}
	if body.Kind() == '"' {
		require.NoError(t, json.Unmarshal(body, &file.Text))
		return file.Text
	}
	require.NoError(t, json.Unmarshal(body, &file))
	text, err := map[string]encoding.Encoding{
		"utf-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "cp1252": charmap.Windows1252,
	}[file.Encoding].NewEncoder().String(file.Text)
	require.NoError(t, err)
	return text
}

func (want *expectation) assertFindings(t *testing.T, skills []reportedSkill, said string) {
	var verdicts []string
	var at []int
	codes := map[string][]string{}
	for _, skill := range skills {
		verdicts = append(verdicts, skill.Verdict)
		for _, f := range skill.Findings {
			if f.Severity == "error" && at == nil {
				at = []int{f.Line, f.Column}
			}
			codes[f.Severity] = append(codes[f.Severity], f.Code)
			said += f.Message + " " + f.Hint + "\n"
		}
	}
	if want.Verdicts != nil || want.Exit != nil {
		assert.Equal(t, want.Verdicts, verdicts)
	}
	if want.Errors != nil {
		assert.ElementsMatch(t, want.Errors, codes["error"])
	}
	if want.Warnings != nil && len(want.Warnings) == 0 {
		assert.Empty(t, codes["warning"])
	}
	assert.Subset(t, codes["warning"], want.Warnings)
	if want.At != nil {
		assert.Equal(t, want.At, at[:min(len(at), len(want.At))])
	}
	for _, text := range want.Says {
		assert.Contains(t, said, text)
	}
}

func (want *expectation) assertSkill(t *testing.T, skill reportedSkill) {
	got := expectation{
		Status: map[string]string{}, Point: map[string]string{}, Resources: map[string][]string{}, Conditions: map[string][]bool{},
	}
	for _, c := range skill.Capabilities {
		got.Capabilities = append(got.Capabilities, c.Capability)
		got.Status[c.Capability], got.Point[c.Capability], got.Resources[c.Capability] = c.Status, c.Point, c.Resources
		got.Conditions[c.Capability] = []bool{c.Enforced, c.Canonical, c.Enumerable}
	}
	if want.Name != "" {
		assert.Equal(t, want.Name, skill.Name)
	}
	if want.Capabilities != nil {
		assert.ElementsMatch(t, want.Capabilities, got.Capabilities)
	}
	assert.Subset(t, got.Status, want.Status)
	assert.Subset(t, got.Point, want.Point)
	assert.Subset(t, got.Resources, want.Resources)
	assert.Subset(t, got.Conditions, want.Conditions)
}
