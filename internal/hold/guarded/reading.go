package guarded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/read/shellpaths"
)

// An agent reads a file before it edits it, and nothing tells that from reading a skill in order to
// follow it. So with no hold, a skill that has been read starts with the first call that does anything else.

// HasRead reports whether the model has read a skill that has yet to start.
func (s Store) HasRead(conversation string) bool { return agent.Exists(s.file(conversation, readFile)) }

type reading struct {
	Version int          `json:"version"`
	Project string       `json:"project,omitempty"`
	Skills  []hook.Start `json:"skills"`
}

// reading returns the zero one if there is no file.
func (s Store) reading(conversation string) (reading, error) {
	var read reading
	name := s.file(conversation, readFile)
	err := ReadJSON(name, &read)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return reading{}, nil
	case err != nil:
		return reading{}, err
	case read.Version != FormatVersion:
		return reading{}, fmt.Errorf("%s is damaged, or from a later skillhold", name)
	}
	return read, nil
}

func (s Store) noteRead(e *hook.Event, skills []hook.Start) error {
	return WriteJSON(s.file(e.Conversation, readFile), reading{FormatVersion, e.Project, skills}, 0o600)
}

// lastRead returns the project's latest conversation in which skills have only been read. A damaged record may be of any project.
func (s Store) lastRead(project string) (last string) {
	var latest time.Time
	for _, conversation := range s.having(readFile) {
		read, damage := s.reading(conversation)
		info, err := os.Lstat(s.file(conversation, readFile))
		if err == nil && info.ModTime().After(latest) && (damage != nil || read.Project == project) {
			latest, last = info.ModTime(), conversation
		}
	}
	return last
}

// AddRead adds the skills that have been read to the starts of a call, or of an event that starts another.
func (s Store) AddRead(e *hook.Event) error {
	if e.Kind != hook.Calling && len(e.Starts) == 0 {
		return nil
	}
	read, err := s.reading(e.Conversation)
	if err != nil {
		return fmt.Errorf("%w. %s", err, howToRelease)
	}
	for _, start := range read.Skills {
		if !slices.Contains(filesOf(e.Starts), start.File) {
			e.Starts = append(e.Starts, start)
		}
	}
	return nil
}

// putOff reports whether a call only reads or edits the skills that it would start, and then notes them for later.
func (h *Holder) putOff(ctx context.Context, e *hook.Event) (bool, error) {
	isNamed := func(start hook.Start) bool { return !start.ByPath }
	if h.state.holds() || len(e.Starts) == 0 || slices.ContainsFunc(e.Starts, isNamed) || e.Refusal != "" || e.Call.Refusal != "" {
		return false, nil
	}
	err := h.openHost(e.Project)
	if err != nil || h.host.Profile.Lock != "" || !h.host.staysInSkills(e) {
		return false, err
	}
	read, err := h.store.reading(h.conversation)
	if err != nil {
		return false, err
	}
	set, err := h.emptySet(ctx)
	if err != nil {
		return false, err
	}
	for _, start := range e.Starts {
		if slices.Contains(filesOf(read.Skills), start.File) {
			continue
		}
		// A refused skill must not reach the model. Codex starts a skill by printing it, so ask before that.
		if s := h.host.Judge(ctx, set, start); s.Err != nil || s.Waits() && e.Call.Command() != "" {
			return false, nil //nolint:nilerr // its start says why
		}
	}
	isOpen, err := h.host.isOpenToAnySkill(ctx, set, e)
	if !isOpen || err != nil {
		return false, err
	}
	return true, h.store.noteRead(e, e.Starts)
}

// staysInSkills reports whether a call reaches only the text of the skills that have been read.
// One that starts a trusted skill does not, since its inline commands take the model's arguments.
func (h *Host) staysInSkills(e *hook.Event) bool {
	if len(e.Call.Reaches) == 0 {
		return e.Call.Inert
	}
	return !slices.ContainsFunc(e.Call.Reaches, func(reach hook.Reach) bool {
		switch {
		case reach.Kind == kinds.Write && len(e.Starts) > 1: // one skill may have asked for the edit of another
		case reach.Form == agent.Command:
			return !shellpaths.OnlyPrints(reach.Text, filesOf(e.Starts), e.Dir, h.Home)
		case reach.Form == agent.File || reach.Form == agent.Folder:
			return slices.ContainsFunc(spellings(e.Dir, h.Home, reach.Text), func(path string) bool {
				end, _, err := pathname.Follow(path)
				return err != nil || !isSkillsText(e, reach.Kind, end)
			})
		}
		return true
	})
}

// isOpenToAnySkill reports whether a hold would let the skills read all the paths of a call, with no question.
// It takes an empty set, and leaves it empty.
func (h *Host) isOpenToAnySkill(ctx context.Context, set *hold.Set, e *hook.Event) (_ bool, err error) {
	reads := hook.Call{Glob: e.Call.Glob, FollowsLinks: e.Call.FollowsLinks}
	for _, reach := range e.Call.Reaches {
		if reach.Form != agent.Command {
			reads.Reaches = append(reads.Reaches, hook.Reach{Kind: kinds.Read, Text: reach.Text, Form: reach.Form})
		}
	}
	if len(reads.Reaches) == 0 {
		return true, nil
	}
	defer func() { err = errors.Join(err, set.Reset()) }()
	for _, start := range e.Starts {
		if set.AddFolder(ctx, filepath.Dir(pathname.Real(start.File))) != nil {
			return false, nil // its start says why
		}
	}
	checked := h.check(ctx, set, e.Dir, reads)
	return checked.refusal == nil && len(checked.missing) == 0, nil
}

// isSkillsText takes a path without links. Dotfiles and changes to JSON do not count, since they can give a skill hooks or servers.
func isSkillsText(e *hook.Event, kind, path string) bool {
	return slices.ContainsFunc(e.Starts, func(start hook.Start) bool {
		file := pathname.Real(start.File)
		dir := filepath.Dir(file)
		if path == file {
			return true
		}
		if !pathname.Within(path, dir) || pathname.Within(pathname.Real(e.Project), dir) {
			return false
		}
		return !strings.Contains(path[len(dir):], "/.") && (kind == kinds.Read || !strings.EqualFold(filepath.Ext(path), ".json"))
	})
}

// settleRead forgets the skills that had been read once they have started. Until then, it tells the user the way out.
func (h *Holder) settleRead(started *hook.Answer) error {
	if started.Decision == "" {
		return remove(h.store.file(h.conversation, readFile))
	}
	started.Reason += "\nThe model has read a skill, so no other call goes ahead unheld. " + howToRelease
	return nil
}
