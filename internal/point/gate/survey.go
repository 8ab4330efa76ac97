package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/base/protected"
	"github.com/skillhold/skillhold/internal/read/gitconfig"
)

// A survey has what no name shows: the files that a protected link leads to, that git's
// settings name, or that are a guarded file under another name. It is made before the
// first change, and enters no folder of dependencies.
type survey struct {
	// fixed cannot be changed, and named is protected. So is imported, against more imports.
	fixed, named, imported mask.Set
	folders                map[string]surveyed
	// aliases are the folders that stand in for one on the way to a protected name.
	aliases []alias
	// linked has the guarded files that have other names.
	linked []guardedFile
	links  []string
	// protectedFiles has those that exist, but for git's own.
	protectedFiles []string
	// isPartial is set if a folder could not be listed.
	isPartial bool
	expires   time.Time
	// depth is how far it went into the project.
	depth int
}

type surveyed struct{ fixed, named, imported mask.Folder }

type alias struct{ folder, name string }

type guardedFile struct {
	path string
	info fs.FileInfo
}

func (s *survey) in(folder string) surveyed {
	found, isKnown := s.folders[folder]
	if !isKnown {
		if len(s.folders) >= maxViews {
			clear(s.folders)
		}
		found = surveyed{s.fixed.In(folder), s.named.In(folder), s.imported.In(folder)}
		s.folders[folder] = found
	}
	return found
}

func (s *survey) aliasesOf(name string) (names []string) {
	for _, a := range s.aliases {
		// Where letter case counts, another spelling is only protected in vain.
		if len(name) >= len(a.folder) && pathname.Within(strings.ToLower(name), strings.ToLower(a.folder)) {
			names = append(names, a.name+name[len(a.folder):])
		}
	}
	return names
}

// guardedNameOf returns the name under which a file must not change, or "".
func (s *survey) guardedNameOf(name string) string {
	if len(s.linked) == 0 {
		return ""
	}
	info, _ := os.Lstat(name) // a file that is gone is the same as none
	for _, file := range s.linked {
		if os.SameFile(info, file.info) {
			return file.path
		}
	}
	return ""
}

// Outside the project, a tree may be the whole home folder.
const (
	projectDepth = 200
	otherDepth   = 2
)

type surveyor struct {
	*survey
	gate                   *Gate
	fixed, named, imported []string
	seen                   map[alias]bool
	hasShared              bool
	err                    error
}

func (g *Gate) ensureSurvey() error { return g.surveyTo(projectDepth) }

// ensureSurveyFor spares "git status" and "git commit" the walk of the whole project.
func (g *Gate) ensureSurveyFor(paths []string) error {
	isOther := func(name string) bool {
		rest, isGits := strings.CutPrefix(name, g.rules.Project+"/.git/")
		first, _, isDeeper := strings.Cut(rest, "/")
		return !isGits || isDeeper && first != "objects" && first != "refs" && first != "logs"
	}
	if len(paths) == 0 || slices.ContainsFunc(paths, isOther) {
		return g.ensureSurvey()
	}
	return g.surveyTo(otherDepth)
}

func (g *Gate) surveyTo(depth int) error {
	began := time.Now()
	if g.survey != nil && g.survey.depth >= depth && began.Before(g.survey.expires) {
		return nil
	}
	if depth == projectDepth {
		g.findSecretLinks() // its walk is shared out among the processors, and leaves this one little to read
	}
	s := surveyor{survey: &survey{depth: depth, folders: map[string]surveyed{}}, gate: g, seen: map[alias]bool{}}
	for _, file := range g.rules.Fixed {
		s.noteFixed(file)
	}
	tops := append([]string{g.rules.Project}, g.rules.Trees...)
	if g.rules.Protected.Empty() && g.rules.ReadOnly.Empty() && g.rules.Hidden.Empty() {
		tops = nil
	}
	for _, top := range tops {
		s.noteTop(top)
	}
	if s.err != nil {
		return deny(g.rules.Project, s.err.Error())
	}
	s.survey.fixed, s.survey.named, s.survey.imported = mask.New(s.fixed), mask.New(s.named), mask.New(s.imported)
	s.expires = expiryOf(began)
	g.survey = s.survey
	return nil
}

// expiryOf lets a long command heed what the user changes meanwhile, and spend a fiftieth of its time on a walk at most.
func expiryOf(began time.Time) time.Time {
	return time.Now().Add(max(time.Second, 50*time.Since(began)))
}

// resurvey follows a change that may have given git, or a link, another file to name.
func (g *Gate) resurvey() error {
	g.survey.expires = time.Time{}
	return g.ensureSurvey()
}

func (s *surveyor) noteFixed(file string) {
	end, turns, _ := pathname.Follow(file) // what was passed before an error still counts
	for _, turn := range turns {
		s.fixed = append(s.fixed, wayTo(turn.Path))
	}
	if end != "" {
		s.fixed = append(s.fixed, mask.Literal(end))
	}
	if info, err := os.Lstat(end); err == nil {
		s.linked = append(s.linked, guardedFile{end, info})
	}
}

func (s *surveyor) noteOtherNames(file string) {
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && mayHaveOtherNames(info) {
		s.linked = append(s.linked, guardedFile{file, info})
	}
}

func (s *surveyor) noteTop(top string) {
	g := s.gate
	switch {
	case top == "" || top != g.rules.Project && g.topOf(top) == g.rules.Project:
		return
	case top == g.rules.Project && !slices.ContainsFunc(g.rules.Trees, func(tree string) bool { return pathname.Overlap(tree, top) }):
		s.walk(top, top, otherDepth)
	case top == g.rules.Project:
		s.walk(top, top, s.depth)
	case pathname.IsFolder(top):
		s.walk(top, top, otherDepth)
	}
	if !s.protectsGitIn(top) {
		return
	}
	if !s.hasShared {
		s.hasShared = true
		s.noteSettings(gitconfig.Shared())
	}
	for above := pathname.Parent(top); above != ""; above = pathname.Parent(above) {
		if repository := pathname.Child(above, dotGit); exists(repository) {
			s.noteRepository(repository, above)
		}
	}
}

func (s *surveyor) protectsGitIn(folder string) bool {
	config := pathname.Child(folder, dotGit+"/config")
	_, isProtected := s.gate.rules.Protected.Covers(config, false)
	_, isReadOnly := s.gate.rules.ReadOnly.Covers(config, false)
	return isProtected || isReadOnly
}

// walk looks through a folder, which the rules know by a name.
func (s *surveyor) walk(folder, name string, depth int) {
	if s.seen[alias{folder, name}] {
		return
	}
	s.seen[alias{folder, name}] = true
	r := &s.gate.rules
	s.walkIn(folder, name, view{r.Hidden.In(name), r.Secrets.In(name), r.ReadOnly.In(name), r.Protected.In(name)}, depth)
}

func (s *surveyor) walkIn(folder, name string, v view, depth int) {
	entries, err := s.list(folder, name)
	s.isPartial = s.isPartial || errors.Is(err, fs.ErrPermission)
	isRepository := slices.ContainsFunc(entries, func(e mask.Entry) bool { return e.Name == "HEAD" }) && isGitFolder(folder, "")
	if isRepository && path.Base(folder) != dotGit && s.protectsGitIn(name) {
		s.noteRepository(folder, folder)
	}
	for _, e := range entries {
		base := e.Name
		if e.Type.IsDir() && (slices.Contains(protected.Dependencies, base) || isRepository && slices.Contains([]string{"objects", "refs", "logs", "lfs"}, base)) {
			continue
		}
		if base == dotGit && s.protectsGitIn(name) {
			s.noteRepository(pathname.Child(folder, base), folder)
		}
		if !e.Type.IsDir() && strings.HasSuffix(base, ".md") && isInstructions(v.protected.Judge(base, false).Pattern, name, base) {
			s.noteImports(pathname.Child(folder, base))
		}
		if !e.Type.IsDir() && v.protected.Judge(base, false).Pattern != "" && !strings.Contains(name+"/", "/"+dotGit+"/") {
			s.protectedFiles = append(s.protectedFiles, pathname.Child(folder, base))
		}
		switch {
		case e.Type.IsDir() && depth > 1:
			inside := view{v.hidden.Enter(base), v.secrets.Enter(base), v.readOnly.Enter(base), v.protected.Enter(base)}
			s.walkIn(pathname.Child(folder, base), pathname.Child(name, base), inside, depth-1)
		case e.Type == fs.ModeSymlink:
			s.noteLink(pathname.Child(folder, base), pathname.Child(name, base), v)
		case e.Type.IsRegular() && v.guards(base):
			s.noteOtherNames(pathname.Child(folder, base))
		}
	}
}

// list may leave out the files that no rule is about.
func (s *surveyor) list(folder, name string) (entries []mask.Entry, err error) {
	if project := s.gate.rules.Project; folder == name && project != "" && pathname.Within(folder, project) {
		return s.gate.rules.Seen.List(folder)
	}
	all, err := list(folder)
	for _, e := range all {
		entries = append(entries, mask.Entry{Name: e.Name(), Type: e.Type()})
	}
	return entries, err
}

// isInstructions picks the Markdown that an agent reads whole. That of a skill is read only when it starts.
func isInstructions(pattern, folder, name string) bool {
	return pattern != "" && (protected.What(pattern) == protected.Instructions || name == "CLAUDE.md" || strings.Contains(folder+"/", "/rules/"))
}

func (v view) guards(name string) bool {
	for _, set := range [...]mask.Folder{v.protected, v.secrets, v.hidden, v.readOnly} {
		if set.Judge(name, false).Pattern != "" {
			return true
		}
	}
	return false
}

// list is os.ReadDir without the sorting.
func list(folder string) ([]fs.DirEntry, error) {
	opened, err := os.OpenFile(folder, os.O_RDONLY|onlyFolder, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.ReadDir(-1)
}

func (s *surveyor) noteLink(link, name string, v view) {
	s.links = append(s.links, link)
	base := path.Base(name)
	asFolder := v.protected.Judge(base, true)
	switch {
	case asFolder.Pattern == "" && asFolder.OnTheWay && pathname.IsFolder(link):
		s.noteAlias(link, name)
	case v.guards(base):
		s.noteNamed(link)
	case asFolder.OnTheWay:
		s.noteAlias(link, name)
	}
}

// follow protects the links on the way to a place, and returns where it is, if the skill could change it.
func (s *surveyor) follow(place string) (end string, matters bool) {
	end, turns, err := pathname.Follow(place)
	for _, turn := range turns {
		s.named = append(s.named, wayTo(turn.Path))
	}
	if failed, isFailed := errors.AsType[*fs.PathError](err); isFailed && errors.Is(err, fs.ErrPermission) && s.gate.Covers(failed.Path) {
		s.err = fmt.Errorf("%q cannot be entered, so %q cannot be protected; open the folder with chmod u+x", pathname.Parent(failed.Path), place)
	}
	return end, err == nil && slices.ContainsFunc(s.gate.rules.Trees, func(tree string) bool { return pathname.Overlap(tree, end) })
}

// wayTo is a pattern that matches nothing, and has a path on its way.
func wayTo(name string) string { return mask.Literal(name) + "/\x00" }

func (s *surveyor) noteAlias(place, name string) {
	end, matters := s.follow(place)
	if matters && end != name && !slices.ContainsFunc(s.aliases, func(a alias) bool { return a.folder == end && pathname.Within(name, a.name) }) {
		s.aliases, s.named = append(s.aliases, alias{end, name}), append(s.named, wayTo(end))
		s.walk(end, name, otherDepth+1)
	}
}

// noteNamed protects a file or a folder, and what the links in that lead to.
func (s *surveyor) noteNamed(place string) {
	end, matters := s.follow(place)
	if s.seen[alias{folder: end}] || end == "" {
		return
	}
	s.seen[alias{folder: end}] = true
	// A link to a folder that holds the project would protect all of it.
	if project := s.gate.rules.Project; project != "" && pathname.Within(project, end) {
		return
	}
	if matters {
		s.named, s.protectedFiles = append(s.named, mask.Literal(end)), append(s.protectedFiles, end)
	}
	s.noteOtherNames(end)
	s.noteLinksIn(end)
}

func (s *surveyor) noteLinksIn(folder string) {
	entries, err := list(folder)
	if errors.Is(err, fs.ErrPermission) && pathname.IsFolder(folder+"/.") { // git runs hooks from any folder that it can enter
		s.err = fmt.Errorf("%q cannot be listed, so it is not known where its links lead; make it readable", folder)
	}
	for _, e := range entries {
		if name := pathname.Child(folder, e.Name()); e.Type() == fs.ModeSymlink && !pathname.IsFolder(name) {
			s.noteNamed(name)
		}
	}
}

// noteRepository protects the files from which a repository takes its settings, hooks and programs.
func (s *surveyor) noteRepository(repository, workTree string) {
	own, common, err := gitconfig.Folders(repository)
	s.err = errors.Join(s.err, err)
	// The hooks that receive a push run in git's folder.
	s.noteSettings(append(gitconfig.Shared(), common+"/config", own+"/config.worktree"), slices.Compact([]string{workTree, own, common})...)
	for _, file := range []string{common + "/config", own + "/config.worktree"} {
		if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
			s.noteNamed(file)
		}
	}
	// The skill must not hide the repository from the next survey by closing a folder above it.
	s.named = append(s.named, wayTo(repository))
	if own != repository {
		s.noteAlias(own, pathname.Child(workTree, dotGit))
	}
	s.follow(common)
	if hooks, err := os.Lstat(common + "/hooks"); err == nil && !hooks.IsDir() {
		s.noteNamed(common + "/hooks")
	}
	s.noteLinksIn(common + "/hooks")
}

func (s *surveyor) noteSettings(files []string, starts ...string) {
	named, err := gitconfig.Names(files, starts...)
	s.err = errors.Join(s.err, err)
	if len(starts) == 0 {
		named = append(named, files...)
	}
	for _, place := range named {
		s.noteNamed(place)
	}
}
