package agent

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/base/disk"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/document"
)

// Site is where an agent runs. Its paths are absolute.
type Site struct {
	// Home is the user's folder, and AgentHome the agent's own.
	Home, AgentHome, Project string
	// Arguments is the command line of the agent, if it is running. Its flags can add folders.
	Arguments []string
}

// At returns the agent's site for a user and a project.
func (a *Agent) At(home, project string) Site {
	return Site{Home: home, AgentHome: a.HomeIn(home), Project: project}
}

// ProjectFolders lists the project and the folders above it, up to the top of its
// repository and short of the user's home.
func (s Site) ProjectFolders() []string {
	var folders []string
	for dir := s.Project; dir != s.Home; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if dir == filepath.Dir(dir) || Exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return folders
}

// FlagFolders returns the folders after each use of a flag, as absolute paths.
func (s Site) FlagFolders(flag string) []string {
	var dirs []string
	after := false
	for _, argument := range s.Arguments {
		value, joined := strings.CutPrefix(argument, flag+"=")
		if strings.HasPrefix(argument, "-") && !joined {
			after = argument == flag
		} else if dir := s.absolute(value); (after || joined) && pathname.IsFolder(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s Site) absolute(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(s.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(s.Project, path)
}

// Plugin is a folder that brings skills and components under one name.
type Plugin struct{ Name, Dir string }

// PluginAbove returns the nearest plugin at or above dir, without links, whose folder
// holds one of the markers. It is zero if there is none.
func PluginAbove(dir string, markers ...string) Plugin {
	if dir == "" {
		return Plugin{}
	}
	files := disk.At(dir)
	dir, err := files.EvalSymlinks(dir)
	for err == nil {
		for _, marker := range markers {
			if info, err := files.Stat(filepath.Join(dir, marker)); err == nil && info.IsDir() {
				name := ReadDocument(filepath.Join(dir, marker, "plugin.json")).Get("name").AsText()
				return Plugin{Name: cmp.Or(name, filepath.Base(dir)), Dir: dir}
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir || dir == files.Archive() {
			break
		}
		dir = parent
	}
	return Plugin{}
}

// Texts returns a list's values, or a scalar's.
func Texts(node *document.Node) []string {
	if node != nil && node.Kind == document.Scalar {
		return []string{node.Text}
	}
	var all []string
	for _, item := range node.AsItems() {
		all = append(all, item.Text)
	}
	return all
}

// Exists is true in doubt.
func Exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, os.ErrNotExist)
}
