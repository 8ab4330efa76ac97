package guarded

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/pathname"
	"github.com/skillhold/skillhold/internal/hold"
	"github.com/skillhold/skillhold/internal/hold/approvals"
	"github.com/skillhold/skillhold/manifest"
)

// state is what holds in one conversation. It has a file only while something does.
type state struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// Began is when the first skill started, in Unix nanoseconds.
	Began int64 `json:"began"`
	// Turn is the one in which the latest skill started.
	Turn   string      `json:"turn"`
	Skills []heldSkill `json:"skills"`
	// Added lists the capabilities that the user has allowed for this conversation.
	Added []hold.Added `json:"added,omitempty"`
	// Subagents lists those that have worked under the hold and have not ended.
	Subagents []string `json:"subagents,omitempty"`
	// Refusal is set if a skill that does not load has started all the same. Then nothing is allowed.
	Refusal string `json:"refusal,omitempty"`
}

type heldSkill struct {
	Name   string            `json:"name,omitempty"`
	File   string            `json:"file"`
	Plugin approvals.Subject `json:"plugin,omitzero"`
	// Digest keeps a later keeper from granting what an edit has added.
	Digest string `json:"digest"`
	// Asked is set until the user answers the question about its start. It is held meanwhile, in case the answer is lost.
	Asked bool `json:"asked,omitempty"`
}

func (s state) holds() bool { return len(s.Skills) > 0 || s.Refusal != "" }

func (s state) names() []string {
	var names []string
	for _, skill := range s.Skills {
		names = append(names, skill.name())
	}
	return names
}

func (s heldSkill) name() string {
	if s.Name == "" {
		return filepath.Base(filepath.Dir(s.File))
	}
	return s.Name
}

func (s state) indexOf(file string) int {
	return slices.IndexFunc(s.Skills, func(held heldSkill) bool { return pathname.Real(held.File) == pathname.Real(file) })
}

// read returns the zero state if there is no file.
func (s Store) read(conversation string) (state, error) {
	var held state
	name := s.file(conversation, stateFile)
	err := ReadJSON(name, &held)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !agent.Exists(name):
		return state{}, nil
	case err != nil:
		return state{}, err
	case held.Version != FormatVersion || !held.holds() || !filepath.IsAbs(held.Project):
		return state{}, fmt.Errorf("%s is damaged, or from a later skillhold", name)
	}
	return held, nil
}

// Hold is one conversation that is held.
type Hold struct {
	Conversation, Project string
	// Active is when it last had a keeper, or else when its record last changed.
	Began, Active time.Time
	Skills        []string
}

// List returns the holds, the least recently active first. One whose record is damaged has only its conversation.
func (s Store) List() []Hold {
	var holds []Hold
	for _, conversation := range s.ids() {
		held, err := s.read(conversation)
		if err != nil || held.holds() {
			holds = append(holds, Hold{conversation, held.Project, time.Unix(0, held.Began), s.lastActive(conversation), held.names()})
		}
	}
	slices.SortFunc(holds, func(a, b Hold) int { return a.Active.Compare(b.Active) })
	return holds
}

func (s Store) lastActive(conversation string) time.Time {
	for _, kind := range []string{doorFile, stateFile} {
		if info, err := os.Lstat(s.file(conversation, kind)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// inherit gives a fork the hold of the conversation that it copies, and the skills that were read there. Where
// that is not known, it gets the project's latest of each, and none of the user's answers.
func (s Store) inherit(e *hook.Event) error {
	if s.Holds(e.Conversation) || agent.Exists(s.file(e.Conversation, forkFile)) {
		return nil
	}
	parent, reader := e.Parent, e.Parent
	if parent == "" {
		reader = s.lastRead(e.Project)
		for _, held := range s.List() {
			// A fork that was refused below never began. To pass its refusal on would outlast the repair.
			hasBegun := len(held.Skills) > 0 || held.Began.UnixNano() != 0
			if held.Project == e.Project && hasBegun || held.Project == "" { // a damaged record may be of any project
				parent = held.Conversation
			}
		}
	}
	var held state
	var read reading
	var heldErr, readErr error
	if hook.CheckConversation(parent) == nil { // what is no conversation has no hold
		held, heldErr = s.read(parent)
	}
	if hook.CheckConversation(reader) == nil {
		read, readErr = s.reading(reader)
	}
	if damage := cmp.Or(heldErr, readErr); damage != nil {
		const text = "skillhold guard: this may be a fork of a held conversation, and %s. %s, and spare later forks with: skillhold guard install"
		held = state{Version: FormatVersion, Project: e.Project, Refusal: fmt.Sprintf(text, inert(damage.Error()), howToRelease)}
	}
	// An agent may call it a fork each time that it is resumed.
	err := os.WriteFile(s.file(e.Conversation, forkFile), nil, 0o600)
	if len(read.Skills) > 0 && err == nil {
		err = s.noteRead(e, read.Skills)
	}
	if err != nil || !held.holds() {
		return err
	}
	held.Subagents = nil
	if e.Parent == "" {
		held.Added = nil
	}
	s.Log(e.Conversation, Started, "as a fork of "+cmp.Or(parent, reader))
	return WriteJSON(s.file(e.Conversation, stateFile), held, 0o600)
}

// digestOf covers what a skill asks for.
func digestOf(m *manifest.Manifest) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %t", m.Name, m.Declared)
	for _, declaration := range m.Capabilities {
		fmt.Fprintf(hash, " %q", declaration.String())
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func digestOfText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
