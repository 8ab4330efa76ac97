// Package guarded holds a conversation that runs in an agent which somebody else wrote.
//
// It knows no agent. It takes the events of package hook, keeps the conversation's skills
// and the user's answers on a [hold.Set], and leaves each "may it?" to the grant. The files
// of a [Store] are the record, so a hold outlasts the agent and the process that serves it.
package guarded

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/base/stored"
	"github.com/skillhold/skillhold/internal/hold/keeper"
)

// FormatVersion is that of each file that guard stores.
const FormatVersion = 1

// Store is the folder of one user's conversations in one agent.
type Store struct{ Folder string }

// The files that a conversation can have.
const (
	stateFile     = hook.StateFile
	doorFile      = hook.DoorFile
	checkInFile   = hook.CheckInFile
	questionsFile = ".asked"     // what waits for the user's yes
	noticeFile    = ".notice"    // what the user is to be told next
	forkFile      = ".fork"      // that it has been given the hold of its parent
	readFile      = ".read"      // the skills that the model has read, and that have yet to start
	scheduledFile = ".scheduled" // the prompts that are not the user's
)

func (s Store) conversations() string { return filepath.Join(s.Folder, hook.StateFolder) }

func (s Store) file(conversation, kind string) string {
	return filepath.Join(s.conversations(), conversation+kind)
}

// Door returns the file through which a conversation's keeper is reached.
func (s Store) Door(conversation string) string { return s.file(conversation, doorFile) }

// Holds is true in doubt.
func (s Store) Holds(conversation string) bool {
	return agent.Exists(s.file(conversation, stateFile)) || agent.Exists(s.Door(conversation))
}

// ids lists the conversations that have a state or a door.
func (s Store) ids() []string { return s.having(stateFile, doorFile) }

// having lists the conversations that have a file of one of some kinds.
func (s Store) having(kinds ...string) []string {
	var ids []string
	entries, _ := os.ReadDir(s.conversations()) // without the folder there are none
	for _, entry := range entries {
		kind := filepath.Ext(entry.Name())
		if slices.Contains(kinds, kind) {
			ids = append(ids, strings.TrimSuffix(entry.Name(), kind))
		}
	}
	return slices.Compact(ids)
}

// checkIn notes that one run of an agent calls guard's hooks.
func (s Store) checkIn(conversation, process string) error {
	err := os.MkdirAll(s.conversations(), 0o700)
	if err != nil || process == "" || s.CheckedIn(conversation, process) {
		return err
	}
	return os.WriteFile(s.file(conversation, checkInFile+process), nil, 0o600)
}

// CheckedIn reports whether a run of the agent has called a hook for the conversation.
func (s Store) CheckedIn(conversation, process string) bool {
	_, err := os.Lstat(s.file(conversation, checkInFile+process))
	return err == nil
}

// checkOut removes what lasts only while the agent runs.
func (s Store) checkOut(conversation, process string) error {
	return remove(s.file(conversation, checkInFile+process))
}

// LeaveNotice adds a line to what the user is told next. Without room for it, the log or the agent still shows it.
func (s Store) LeaveNotice(conversation, line string) {
	if hook.CheckConversation(conversation) != nil || os.MkdirAll(s.conversations(), 0o700) != nil {
		return
	}
	earlier, _ := hook.ReadFile(s.file(conversation, noticeFile))
	if !strings.Contains(string(earlier), line) {
		_ = os.WriteFile(s.file(conversation, noticeFile), []byte(joinLines([]string{string(earlier), line})), 0o600)
	}
}

// takeNotice returns what happened to a conversation outside the agent, once.
func (s Store) takeNotice(conversation string) string {
	text, err := hook.ReadFile(s.file(conversation, noticeFile))
	if err == nil {
		_ = remove(s.file(conversation, noticeFile)) // at worst the user is told twice
	}
	return string(text)
}

// end removes a conversation's hold, and has its keeper end with all that it runs.
func (s Store) end(conversation string) error {
	door := keeper.Door{File: s.Door(conversation)}
	return errors.Join(door.Dismiss(), remove(s.file(conversation, stateFile)), remove(s.file(conversation, questionsFile)), remove(s.file(conversation, readFile)))
}

// Release ends a conversation's hold from outside the agent.
func (s Store) Release(conversation string) error {
	err := s.end(conversation)
	if err != nil {
		return err
	}
	s.Log(conversation, Released, "by skillhold guard release")
	s.LeaveNotice(conversation, releasedNotice)
	return nil
}

// Repair ends each hold whose record is damaged.
func (s Store) Repair() error {
	var errs []error
	for _, conversation := range s.ids() {
		if held, _ := s.read(conversation); !held.holds() {
			errs = append(errs, s.end(conversation))
		}
	}
	for _, conversation := range s.having(readFile) {
		if _, damage := s.reading(conversation); damage != nil {
			errs = append(errs, remove(s.file(conversation, readFile)))
		}
	}
	return errors.Join(errs...)
}

// Remove ends every hold, and removes the folder.
func (s Store) Remove() error {
	var errs []error
	for _, conversation := range s.ids() {
		errs = append(errs, s.end(conversation))
	}
	return errors.Join(append(errs, os.RemoveAll(s.Folder))...)
}

func remove(name string) error {
	err := os.Remove(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// ReadJSON reads one of guard's own files.
func ReadJSON[T any](name string, value *T) error {
	data, err := hook.ReadFile(name)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, value)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

// WriteJSON replaces one of guard's own files, whole or not at all.
func WriteJSON[T any](name string, value T, mode fs.FileMode) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = stored.Replace(name, append(data, '\n'), mode)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
