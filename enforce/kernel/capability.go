package kernel

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// Resource is what a capability is for: a fixed resource, or from 100 up, a
// task's endpoint.
type Resource uint32

// The fixed resources. The supervisor boots with all five. No call of the
// model uses the console's two: they are only held, passed on and revoked.
const (
	ResourceLogWrite    Resource = 1
	ResourceSpawn       Resource = 2
	ResourceConsoleRead Resource = 3
	ResourceConsolePush Resource = 4
	ResourceIntrospect  Resource = 5

	firstEndpoint Resource = 100
)

// String returns a name such as "INTROSPECT" or "endpoint 101".
func (r Resource) String() string {
	switch {
	case r >= firstEndpoint:
		return fmt.Sprintf("endpoint %d", uint32(r))
	case r >= ResourceLogWrite && r <= ResourceIntrospect:
		return [...]string{"LOG_WRITE", "SPAWN", "CONSOLE_READ", "CONSOLE_PUSH", "INTROSPECT"}[r-1]
	}
	return fmt.Sprintf("resource %d", uint32(r))
}

// Rights is the set of things that a capability permits.
type Rights uint8

// The rights. RightGrant permits passing a capability on.
const (
	RightRead Rights = 1 << iota
	RightWrite
	RightSend
	RightRecv
	RightGrant
)

// String returns the rights' names, such as "READ|GRANT".
func (r Rights) String() string {
	var names []string
	for bit, name := range [...]string{"READ", "WRITE", "SEND", "RECV", "GRANT", "32", "64", "128"} {
		if r&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "no rights"
	}
	return strings.Join(names, "|")
}

func (r Rights) include(other Rights) bool { return r&other == other }

// CapSlot is an index into one task's table of 64 capabilities. An empty or
// out-of-range slot is ErrCapNotHeld, and a stale one ErrCapRevoked.
type CapSlot int

// A capability works only while its generation is its resource's. The zero
// value is an empty slot.
type capability struct {
	resource   Resource
	rights     Rights
	generation uint64
}

func (k *kernel) live(c capability) bool {
	if c.resource < firstEndpoint {
		return c.resource != 0 && c.generation == k.generations[c.resource]
	}
	owner := k.owner(c.resource)
	return !owner.dead && c.generation == owner.generation
}

// owner returns the task that may revoke a resource.
func (k *kernel) owner(r Resource) *Task {
	if r < firstEndpoint {
		return k.tasks[supervisorSlot]
	}
	return k.tasks[r-firstEndpoint]
}

// find scans for a live capability. It is the check for calls that have no
// argument left for a slot.
func (t *Task) find(r Resource, rights Rights) (CapSlot, bool) {
	for slot, c := range t.caps {
		if c.resource == r && c.rights.include(rights) && t.k.live(c) {
			return CapSlot(slot), true
		}
	}
	return noSlot, false
}

// noSlot goes with an error, so that a caller who ignores it holds nothing.
const noSlot CapSlot = -1

func (t *Task) occupied(slot CapSlot) bool {
	return slot >= 0 && int(slot) < len(t.caps) && t.caps[slot].resource != 0
}

// at is the check for calls that name a slot.
func (t *Task) at(slot CapSlot, rights Rights) (capability, error) {
	if !t.occupied(slot) {
		return capability{}, ErrCapNotHeld.because("slot %d is empty", slot)
	}
	c := t.caps[slot]
	switch {
	case !t.k.live(c):
		return capability{}, ErrCapRevoked.because("slot %d has an earlier generation of %v: drop it and ask for a new one", slot, c.resource)
	case rights.include(RightGrant) && !c.rights.include(RightGrant):
		return capability{}, ErrCapNotGrantable.because("slot %d has %v without GRANT", slot, c.resource)
	case !c.rights.include(rights):
		return capability{}, ErrCapInsufficientRights.because("slot %d has %v with %v, and the call needs %v", slot, c.resource, c.rights, rights)
	}
	return c, nil
}

// mayWrite checks that a slot holds one particular resource, with RightWrite.
func (t *Task) mayWrite(slot CapSlot, r Resource) error {
	if t.occupied(slot) && t.caps[slot].resource != r {
		return ErrCapNotHeld.because("slot %d has %v, and the call needs %v", slot, t.caps[slot].resource, r)
	}
	_, err := t.at(slot, RightWrite)
	return err
}

// Find returns the task's first slot that has a live capability for r with all
// of the rights, or ErrCapNotHeld.
func (t *Task) Find(r Resource, rights Rights) (CapSlot, error) {
	t = t.enter()
	defer t.leave()
	slot, ok := t.find(r, rights)
	if !ok {
		return noSlot, ErrCapNotHeld.because("no slot has %v with %v", r, rights)
	}
	return slot, nil
}

// Transfer copies a capability that has RightGrant to a live task, and returns
// the slot there. The copy has the given rights, which must be some or all of
// the original's.
func (t *Task) Transfer(slot CapSlot, to *Task, rights Rights) (CapSlot, error) {
	t = t.enter()
	defer t.leave()
	c, err := t.at(slot, rights|RightGrant)
	switch {
	case err != nil:
		return noSlot, err
	case rights == 0:
		return noSlot, ErrInvalid.because("a transfer needs at least one right")
	case to == nil || to.k != t.k || to.dead:
		return noSlot, ErrInvalid.because("the receiver is not a live task of this kernel")
	}
	free := slices.Index(to.caps, capability{})
	if free < 0 {
		if len(to.caps) == maxCaps {
			return noSlot, ErrInvalid.because("the receiver's %d slots are full: it must drop one", maxCaps)
		}
		free, to.caps = len(to.caps), append(to.caps, capability{})
	}
	c.rights = rights
	to.caps[free] = c
	return CapSlot(free), nil
}

// Revoke raises the generation of the slot's resource, so that every copy but
// this one stops working for good. It needs RightGrant, and only the owner may
// call it: the supervisor for a fixed resource, and a task for its endpoint.
func (t *Task) Revoke(slot CapSlot) error {
	t = t.enter()
	defer t.leave()
	c, err := t.at(slot, RightGrant)
	if err != nil {
		return err
	}
	if t.k.owner(c.resource) != t {
		return ErrCapInsufficientRights.because("only the owner of %v may revoke it", c.resource)
	}
	generation := t.k.nextGeneration()
	if c.resource < firstEndpoint {
		t.k.generations[c.resource] = generation
	} else {
		t.generation = generation
	}
	t.caps[slot].generation = generation
	t.k.wake()
	return nil
}

// Drop empties one of the task's slots, whether it is live or stale.
func (t *Task) Drop(slot CapSlot) error {
	t = t.enter()
	defer t.leave()
	if !t.occupied(slot) {
		return ErrCapNotHeld.because("slot %d is empty", slot)
	}
	t.caps[slot] = capability{}
	t.k.wake()
	return nil
}

// Log writes a line to Config.Logger. The slot must hold ResourceLogWrite with
// RightWrite, which a task gets only by [Task.Transfer].
func (t *Task) Log(slot CapSlot, text string) error {
	t = t.enter()
	err := t.mayWrite(slot, ResourceLogWrite)
	t.leave()
	if err == nil && t.k.logger != nil {
		t.k.logger.LogAttrs(context.Background(), slog.LevelInfo, "task log",
			slog.String("task", t.name), slog.String("text", text))
	}
	return err
}
