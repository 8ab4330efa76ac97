package draft

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/read/script"
	"github.com/skillhold/skillhold/internal/read/skillfile"
	"github.com/skillhold/skillhold/internal/read/tree"
	"github.com/skillhold/skillhold/manifest"
)

// The limits of one skill.
const (
	maxEntries = 20_000
	maxBytes   = 32 << 20
)

// folder reads the files of one skill. Its paths are absolute, with slashes.
type folder struct {
	manifest *manifest.Manifest
	// dir and plugin have no links. Plugin is empty outside a plugin.
	dir, plugin string

	// listed has each file and folder that the walk found, and byBase each file by its last name.
	listed  map[string]fs.FileMode
	byBase  map[string]string
	queued  map[string]bool
	queue   []source
	entries int
	bytes   int

	uses    map[useKey]*Use
	unknown []Unknown
}

type useKey struct{ kind, selector string }

// source is a file to read. Its language is empty unless a caller decided it.
type source struct {
	path     string
	language script.Language
	script.Reading
}

func newFolder(m *manifest.Manifest) *folder {
	return &folder{
		manifest: m, plugin: filepath.ToSlash(skillfile.PluginRoot(m.Dir)),
		listed: map[string]fs.FileMode{}, byBase: map[string]string{}, queued: map[string]bool{}, uses: map[useKey]*Use{},
	}
}

func (f *folder) readAll() {
	m := f.manifest
	dir, err := filepath.EvalSymlinks(m.Dir)
	if err != nil || m.Dir == "" {
		f.unknown = append(f.unknown, Unknown{Place: Place{m.Path, 1}, What: "a skill whose folder is not on disk"})
		return
	}
	f.dir = filepath.ToSlash(dir)
	// The manifest is read wherever a link leads it, as it was for its declarations.
	own := path.Join(f.dir, filepath.Base(m.Path))
	f.enqueue(own, "")
	if skillfile.IsManifest(filepath.Base(m.Path)) {
		f.walk(f.dir)
	}
	if m.Entrypoint != "" {
		f.follow(own, script.Call{Path: script.SkillDir + "/" + m.Entrypoint, Line: 1})
	}

	var shellNames []string
	for i := 0; i < len(f.queue); i++ { // a file may add those that it calls
		reading := f.read(f.queue[i])
		f.queue[i].Reading = reading
		f.note(f.queue[i].path, reading)
		if script.ByName(f.queue[i].path) != script.Markdown {
			shellNames = append(shellNames, reading.Defines...)
		}
	}
	slices.Sort(shellNames)
	for i := range f.queue {
		f.collect(&f.queue[i], shellNames)
	}
}

func (f *folder) walk(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.cannotRead(dir, err)
	}
	if dir != f.dir && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return skillfile.RoleOf(e.Name()) == skillfile.Markdown }) {
		f.cannotFollow(dir, 1, "a folder that is a skill of its own")
		return
	}
	for _, entry := range entries {
		f.entries++
		if f.entries > maxEntries {
			f.cannotFollow(f.dir, 1, "the files past the limit of 20,000")
			return
		}
		name := path.Join(dir, entry.Name())
		f.listed[name] = entry.Type()
		switch {
		case entry.Name() == ".git":
		case entry.IsDir() && slices.Contains([]string{"node_modules", ".venv", "venv", "site-packages", "__pycache__"}, entry.Name()):
			f.cannotFollow(name, 1, "installed or compiled packages")
		case entry.IsDir():
			f.walk(name)
		case entry.Type()&fs.ModeSymlink != 0:
			f.link(name)
		default:
			f.byBase[entry.Name()] = name
			f.enqueue(name, "")
		}
	}
}

// link follows a link only within the skill and its plugin: its author chose where it leads.
func (f *folder) link(name string) {
	if f.queued[name] {
		return
	}
	target, mode, ok := f.within(name)
	_, seen := f.listed[target]
	switch {
	case !ok:
		f.cannotFollow(name, 1, "a link that leads nowhere, or out of the skill")
	case !mode.IsDir():
		f.enqueue(target, script.ByName(name))
	case !seen && !pathname.Within(target, f.dir) && !pathname.Within(f.dir, target):
		f.listed[target] = mode
		f.walk(target)
	}
}

// within returns where a path leads, if that is in the skill or its plugin.
func (f *folder) within(name string) (target string, mode fs.FileMode, ok bool) {
	if mode, ok := f.listed[name]; ok && mode&fs.ModeSymlink == 0 {
		return name, mode, true
	}
	f.entries++
	if !f.owns(name) || f.entries > 2*maxEntries {
		return "", 0, false
	}
	info, err := os.Stat(name)
	if err != nil {
		return "", 0, false
	}
	target, err = filepath.EvalSymlinks(name)
	target = filepath.ToSlash(target)
	return target, info.Mode().Type(), err == nil && f.owns(target)
}

func (f *folder) owns(name string) bool {
	return pathname.Within(name, f.dir) || f.plugin != "" && pathname.Within(name, f.plugin)
}

func (f *folder) enqueue(name string, language script.Language) {
	if language == "" && isData(name) && !f.isManifest(name) || f.queued[name] {
		return
	}
	// A file whose name says nothing is read again once a caller gives its language.
	f.queued[name] = language != "" || script.ByName(name) != ""
	f.queue = append(f.queue, source{path: name, language: language})
}

func (f *folder) isManifest(name string) bool {
	return name == path.Join(f.dir, filepath.Base(f.manifest.Path))
}

// isData reports the names of files that are not even opened, unless something runs them.
func isData(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".yaml", ".yml", ".toml", ".xml", ".xsd", ".csv", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".ttf", ".woff2", ".pdf":
		return true
	}
	return false
}

func (f *folder) read(s source) script.Reading {
	if f.bytes > maxBytes {
		f.cannotFollow(f.dir, 1, "the files past the limit of 32 MiB")
		return script.Reading{}
	}
	language := script.ByName(s.path)
	if s.language != "" && (!language.Readable() || language == script.Markdown) {
		language = s.language
	}
	data, err := readAtMost(s.path, script.MaxBytes+1, language.Readable())
	if err != nil {
		f.cannotRead(s.path, err)
		return script.Reading{}
	}
	f.bytes += len(data)
	if shown := script.ByContent(data); shown != "" && (language == "" || shown.Readable() || shown == script.Binary) {
		language = shown
	}
	switch {
	case language == script.Binary:
		f.cannotFollow(s.path, 1, "a binary")
	case language.Readable():
		return script.Read(language, f.portable(s.path), data)
	case language != "":
		f.cannotFollow(s.path, 1, "code in another language: "+string(language))
	}
	return script.Reading{}
}

// readAtMost reads a regular file. Unless whole is set, it reads past the first
// bytes only where they are a script's.
func readAtMost(name string, limit int64, whole bool) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	file, err := tree.Afero(afero.NewOsFs()).Open(name, info.Mode().Type())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := min(info.Size(), limit)
	if !whole {
		size = min(size, script.HeadBytes)
	}
	data := make([]byte, size)
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it has just been cut short
	}
	if err == nil && !whole && script.ByContent(data).Readable() {
		return readAtMost(name, limit, true)
	}
	return data[:n], err
}

func (f *folder) cannotRead(name string, err error) {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	f.cannotFollow(name, 1, "what cannot be read: "+err.Error())
}

func (f *folder) cannotFollow(name string, line int, what string) {
	f.unknown = append(f.unknown, Unknown{Place: Place{f.spelled(name), line}, What: what})
}

// spelled names a file from where the caller named the manifest.
func (f *folder) spelled(name string) string {
	prefix, _ := filepath.Split(f.manifest.Path)
	if rest, ok := strings.CutPrefix(name, f.dir+"/"); ok {
		return prefix + filepath.FromSlash(rest)
	}
	relative, err := filepath.Rel(f.dir, name)
	if err != nil || filepath.ToSlash(f.manifest.Dir) != f.dir {
		return filepath.FromSlash(name) // after a link, .. would lead elsewhere
	}
	return filepath.Join(prefix, relative)
}
