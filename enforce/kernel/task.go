package kernel

import "slices"

// Task is one run of a program, and its methods are the calls that it can
// make. Whoever has the pointer acts as the task. A task that has ended holds
// nothing, even after its slot is used again, and neither does a nil or zero
// Task.
type Task struct {
	k          *kernel
	slot       int
	name       string
	privileges Privilege
	id, parent uint64 // an id is a task's first generation, so it is never reused

	dead       bool
	generation uint64       // of its endpoint
	caps       []capability // by CapSlot
	queue      [][]byte
	memory     int64
	receiving  int // calls blocked in Recv
	sending    int // calls blocked in Send
}

// EndpointSlot is where a task starts with its own endpoint, with RightSend,
// RightRecv and RightGrant.
const EndpointSlot CapSlot = 0

// enter locks the kernel and returns the caller. A nil or zero Task becomes a
// dead task of an empty kernel, so each call refuses it by its usual path.
func (t *Task) enter() *Task {
	if t == nil || t.k == nil {
		t = &Task{k: &kernel{}, dead: true}
	}
	t.k.mu.Lock()
	return t
}

func (t *Task) leave() { t.k.mu.Unlock() }

// Spawn starts a child. The slot must hold ResourceSpawn with RightWrite. The
// child gets its own endpoint, and a capability for each bit of privileges. If
// a bit is unknown, or the caller does not hold its resource with RightGrant,
// the whole spawn fails and the error names the bit.
//
// A name is 1 to 255 bytes. It need not be unique, and it confers nothing.
// The child takes the first slot of the task table that has no live task.
func (t *Task) Spawn(slot CapSlot, name string, privileges Privilege) (*Task, error) {
	t = t.enter()
	defer t.leave()
	minted, err := t.mint(slot, privileges)
	if err != nil {
		return nil, err
	}
	if name == "" || len(name) > maxName {
		return nil, ErrInvalid.because("the task's name has %d bytes: use 1 to %d", len(name), maxName)
	}
	// The supervisor's slot is never reused: its occupant owns the fixed resources.
	for free := supervisorSlot + 1; free < len(t.k.tasks); free++ {
		if old := t.k.tasks[free]; old == nil || old.dead {
			return t.k.admit(&Task{slot: free, name: name, privileges: privileges, parent: t.id}, minted), nil
		}
	}
	return nil, ErrInvalid.because("all %d task slots are in use: end a task, or raise Config.Tasks", len(t.k.tasks))
}

// Kill ends a live child of the caller. The slot is as for [Task.Spawn].
func (t *Task) Kill(slot CapSlot, child *Task) error {
	t = t.enter()
	defer t.leave()
	if err := t.mayWrite(slot, ResourceSpawn); err != nil {
		return err
	}
	if !t.isParentOf(child) || child.dead {
		return ErrInvalid.because("the task to kill is not a live child of the caller")
	}
	child.end()
	return nil
}

// Restart replaces a child, live or dead, with a new task of the same name and
// privileges in the same row of the task table. The checks of [Task.Spawn]
// apply afresh. Capabilities for the old endpoint stay stale, and what the
// child had been given by transfer is gone. If another task has taken the row,
// the result is ErrInvalid.
func (t *Task) Restart(slot CapSlot, child *Task) (*Task, error) {
	t = t.enter()
	defer t.leave()
	if err := t.mayWrite(slot, ResourceSpawn); err != nil {
		return nil, err
	}
	if !t.isParentOf(child) {
		return nil, ErrInvalid.because("the task to restart is not a child of the caller, or has been replaced: spawn a new one")
	}
	minted, err := t.mint(slot, child.privileges)
	if err != nil {
		return nil, err
	}
	child.end()
	return t.k.admit(&Task{slot: child.slot, name: child.name, privileges: child.privileges, parent: t.id}, minted), nil
}

// Exit ends the task, and frees its memory, capabilities and endpoint. Its
// children run on. Its row shows Dead until a new task takes the slot. Calling
// Exit again does nothing.
func (t *Task) Exit() {
	t = t.enter()
	defer t.leave()
	t.end()
}

func (t *Task) isParentOf(child *Task) bool {
	return child != nil && child.k == t.k && child.parent == t.id && t.k.tasks[child.slot] == child
}

// admit puts a new task in its slot. Every check comes before it.
func (k *kernel) admit(t *Task, minted []capability) *Task {
	t.k = k
	t.id = k.nextGeneration()
	t.generation = t.id
	endpoint := capability{firstEndpoint + Resource(t.slot), RightSend | RightRecv | RightGrant, t.generation}
	t.caps = slices.Insert(minted, int(EndpointSlot), endpoint)
	if old := k.tasks[t.slot]; old != nil {
		k.names.leftTable(old.name)
	}
	k.tasks[t.slot] = t
	k.names.started(t.name, t.id)
	k.names.trim(len(k.tasks))
	return t
}

func (t *Task) end() {
	if t.dead {
		return
	}
	t.setMemory(0)
	t.dead, t.caps, t.queue = true, nil, nil
	t.k.names.ended(t.name)
	t.k.wake()
}
