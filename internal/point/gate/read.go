package gate

import (
	"cmp"
	"os"
	"path"
	"slices"

	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/point/journal"
	"github.com/skillhold/skillhold/internal/read/tokens"
)

// Hides reports whether anything in a readable tree could be hidden, or shown without its tokens.
func (g *Gate) Hides(tree string) bool {
	return g.rules.Hidden.In(tree).MayCover() || g.rules.Secrets.In(tree).MayCover()
}

// Read judges a file that is about to be read, by its link-free name. It returns nothing for
// a plain one, text to give in its place, or a denial. Only if the name is that of a
// secret does it call open, which must open that very file.
func (g *Gate) Read(name string, isFolder bool, open func() (*os.File, error)) ([]byte, error) {
	_ = g.settleFinished() // a draft that cannot land stays held back, and is reported so
	switch {
	case pathname.Parent(name) == "":
		return nil, nil
	case g.isHidden(name, isFolder):
		return nil, deny(name, reasonHidden)
	case isFolder || g.secretNameOf(name) == "":
		return nil, nil
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	found, err := readVersion(file, 0)
	if err != nil {
		return nil, deny(name, reasonSecret)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	shown, isShown := g.show(name, found.text)
	if !isShown {
		return nil, deny(name, reasonSecret)
	}
	// It is always a copy, since the user may yet save a secret into the file itself.
	return append([]byte{}, shown...), nil
}

// IsPlain is true only if [Gate.Read] has nothing to say about a name, be it a file's or a folder's.
// It is false where only a walk of the project could tell, since a folder or a missing file needs none.
func (g *Gate) IsPlain(name string) bool {
	folder := pathname.Parent(name)
	if folder == "" || g.viewOf(folder).secrets.MayCover() && !g.knowsSecretLinks() {
		return false
	}
	return !g.isHidden(name, false) && !g.isHidden(name, true) && g.secretNameOf(name) == ""
}

func (g *Gate) isHidden(name string, isFolder bool) bool {
	base := path.Base(name)
	return g.viewOf(pathname.Parent(name)).hidden.Judge(base, isFolder).Pattern != "" || journal.IsTemporary(base)
}

// OwnSecrets lists the files that have a secret's name, and only what the skill wrote.
func (g *Gate) OwnSecrets() []string {
	return slices.DeleteFunc(g.journal.Recalled(keySecret), func(name string) bool {
		v, err := versionAt(name)
		_, isOwn := g.journal.Recall(ownKey(v.text))
		return err != nil || !isOwn
	})
}

// show returns as much as a skill may see of a file that has the name of a secret.
func (g *Gate) show(name string, text []byte) (shown []byte, isShown bool) {
	if _, isOwn := g.journal.Recall(ownKey(text)); isOwn {
		return text, true
	}
	format := tokens.FormatOf(cmp.Or(g.secretNameOf(name), name))
	if format == tokens.None || len(text) > tokens.MaxSize {
		return text, g.isCommitted(name, text)
	}
	redacted := format.Redact(string(text))
	if redacted != string(text) && format != tokens.Git && g.isCommitted(name, text) {
		return text, true
	}
	return []byte(redacted), true
}

// hasTokens reports whether a skill sees a file with a secret's name only in part, or not at all.
func (g *Gate) hasTokens(e *entry) bool {
	v, err := e.version()
	if err != nil {
		return e.exists
	}
	shown, isShown := g.show(e.path, v.text)
	return !isShown || string(shown) != string(v.text)
}

// mayChangeSecret allows git's settings even with tokens, since an edit gets those back.
func (g *Gate) mayChangeSecret(e *entry) bool {
	return tokens.FormatOf(e.path) == tokens.Git || !g.hasTokens(e)
}

// Draft returns the file to read in place of a path, if a version of that is held back.
func (g *Gate) Draft(name string) (file string, isHeld bool) {
	_ = g.settleFinished() // a draft that cannot land stays held back, and is reported so
	h, isHeld := g.draftAt(name)
	if !isHeld || !h.Mode.IsRegular() || g.isOvertaken(h) {
		return "", false
	}
	if tokens.FormatOf(name) != tokens.None {
		v, err := heldVersion(h)
		if err != nil || tokens.FormatOf(name).Redact(string(v.text)) != string(v.text) {
			return "", false
		}
	}
	return h.File, true
}

// Check judges a write that the gate will not carry out, such as one by an agent's own tool.
// It denies what would be held back. The path may have links.
func (g *Gate) Check(name string) error {
	c, end, err := g.judgeWrite(name)
	switch {
	case err != nil:
		return err
	case c.protected != "" && c.protected != whyImported:
		return deny(name, "it is protected and stays read-only, as "+c.protected)
	case wouldMakeRepository(end):
		return deny(name, "it would make its folder a repository, from which git could run a program")
	}
	return nil
}

// Takes reports whether a write that the grant alone would deny can be left to the gate: the
// file is protected, or has the name of a secret and is none. The path may have links.
func (g *Gate) Takes(name string) bool {
	c, end, err := g.judgeWrite(name)
	return err == nil && g.Covers(end) && (c.protected != "" || c.secret && exists(end))
}

func (g *Gate) judgeWrite(name string) (c class, end string, err error) {
	if end, _, err = pathname.Follow(name); err != nil {
		return c, "", err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.ensureSurvey(); err != nil {
		return c, "", err
	}
	if c, err = g.admit(end, 0); err != nil || !exists(end) {
		return c, end, err
	}
	err = reach(end, func(e *entry) (err error) {
		c, err = g.admitEdit(e)
		return err
	})
	return c, end, err
}

// wouldMakeRepository counts the folders that are made on the way, too. An agent may have several writes checked
// before it makes any, so a HEAD is enough: the other writes could add the rest.
func wouldMakeRepository(name string) bool {
	for ; pathname.Parent(name) != "" && !exists(name); name = pathname.Parent(name) {
		folder := pathname.Parent(name)
		hasHead := path.Base(name) == "HEAD" || exists(pathname.Child(folder, "HEAD"))
		if completesRepository(name) || isMarker(name) && hasHead && !isGitFolder(folder, "") {
			return true
		}
	}
	return false
}

// HoldsAny is false while every path is what it seems. It costs next to nothing.
func (g *Gate) HoldsAny() bool {
	_ = g.settleFinished() // a draft that cannot land stays held back, and is reported so
	return (g.held.Load() || g.holds()) && g.journal.HoldsAny()
}

// NewDrafts returns the names that a folder has for the skill alone.
func (g *Gate) NewDrafts(folder string) (names []string) {
	for _, h := range g.journal.HeldBelow(folder) {
		if pathname.Parent(h.Path) != folder || exists(h.Path) {
			continue
		}
		if _, isDrafted := g.Draft(h.Path); isDrafted {
			names = append(names, path.Base(h.Path))
		}
	}
	return names
}
