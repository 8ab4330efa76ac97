package kernel

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// world is one state of the search: a real kernel, and what the search has
// seen on the way to it.
type world struct {
	k       *kernel
	highest map[string]uint64 // the highest generation that each name has had
}

func (w world) clone() world {
	k := w.k
	c := &kernel{
		frames: k.frames, memoryLimit: k.memoryLimit, board: k.board,
		tasks: slices.Clone(k.tasks), cores: slices.Clone(k.cores), names: maps.Clone(k.names),
		generation: k.generation, generations: k.generations, usedFrames: k.usedFrames, ticks: k.ticks,
	}
	for slot, t := range k.tasks {
		if t != nil {
			copied := *t
			copied.k, copied.caps, copied.queue = c, slices.Clone(t.caps), slices.Clone(t.queue)
			c.tasks[slot] = &copied
		}
	}
	return world{c, w.highest}
}

func (w world) equal(other world) bool {
	a, b := w.k, other.k
	return a.generation == b.generation && a.generations == b.generations && a.usedFrames == b.usedFrames &&
		a.ticks == b.ticks && slices.Equal(a.cores, b.cores) && maps.Equal(a.names, b.names) &&
		slices.EqualFunc(a.tasks, b.tasks, func(s, t *Task) bool {
			if s == nil || t == nil {
				return s == t
			}
			return s.name == t.name && s.privileges == t.privileges && s.id == t.id && s.parent == t.parent &&
				s.dead == t.dead && s.generation == t.generation && s.memory == t.memory &&
				slices.Equal(s.caps, t.caps) && slices.EqualFunc(s.queue, t.queue, slices.Equal)
		})
}

// key identifies a state. Counters grow for ever, so it keeps only what a
// decision can depend on: whether a generation is current, and who is whose
// parent. The order of a table's slots is left out, since every slot is tried.
func (w world) key(withNames bool) string {
	key := []byte{byte(w.k.usedFrames)}
	for _, t := range w.k.tasks {
		key = append(key, 0xff)
		if t == nil {
			continue
		}
		if withNames {
			key = append(key, t.name...)
		}
		parent := slices.IndexFunc(w.k.tasks, func(p *Task) bool { return p != nil && !p.dead && p.id == t.parent })
		key = append(key, bit(t.dead), byte(t.slot), byte(parent+1), byte(t.privileges), byte(t.memory), byte(len(t.queue)))
		var caps []uint16
		for _, c := range t.caps {
			if c.resource != 0 {
				caps = append(caps, uint16(c.resource)<<8|uint16(c.rights)<<1|uint16(bit(w.current(c))))
			}
		}
		slices.Sort(caps)
		for _, c := range caps {
			key = append(key, byte(c>>8), byte(c))
		}
	}
	return string(key)
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// current says whether a capability should work, without asking the code
// under test.
func (w world) current(c capability) bool {
	if c.resource >= 100 {
		owner := w.k.tasks[c.resource-100]
		return !owner.dead && owner.generation == c.generation
	}
	return c.resource != 0 && w.k.generations[c.resource] == c.generation
}

func (w world) holds(t *Task, r Resource, rights Rights) bool {
	return !t.dead && slices.ContainsFunc(t.caps, func(c capability) bool {
		return c.resource == r && c.rights&rights == rights && w.current(c)
	})
}

// delegated counts the capabilities that children have besides their own
// endpoints. Bounding it keeps the search finite.
func (w world) delegated() (n int) {
	for _, t := range w.k.tasks[1:] {
		if t == nil {
			continue
		}
		for slot, c := range t.caps {
			n += int(bit(c.resource != 0 && CapSlot(slot) != EndpointSlot))
		}
	}
	return n
}

// remember returns w with its tasks' generations added to the record.
func (w world) remember() world {
	highest := map[string]uint64{}
	maps.Copy(highest, w.highest)
	for _, t := range w.k.tasks {
		if t != nil {
			highest[t.name] = max(highest[t.name], t.generation)
		}
	}
	return world{w.k, highest}
}

// rename gives trusted names to plain tasks, and plain names to the others.
func rename(name string) string {
	switch name {
	case "supervisor":
		return "adv-a11"
	case "worker":
		return "shell"
	case "observe-x":
		return "plain"
	}
	return name
}

func (w world) renamed() world {
	twin := w.clone()
	twin.k.names = nameHistory{}
	for name, record := range w.k.names {
		twin.k.names[rename(name)] = record
	}
	for _, t := range twin.k.tasks {
		if t != nil {
			t.name = rename(t.name)
		}
	}
	return twin
}

// calls is how the search reaches the kernel. A planted fault replaces one of
// them, so the kernel itself needs no hook.
type calls struct {
	syscall  func(t *Task, memory []byte, call Call, a0, a1, a2 uint64) int64
	spawn    func(t *Task, slot CapSlot, name string, word Privilege) (*Task, error)
	restart  func(t *Task, slot CapSlot, child *Task) (*Task, error)
	transfer func(t *Task, slot CapSlot, to *Task, rights Rights) (CapSlot, error)
	exit     func(t *Task)
}

func realCalls() calls {
	return calls{(*Task).Syscall, (*Task).Spawn, (*Task).Restart, (*Task).Transfer, (*Task).Exit}
}

// move is one call by the task in the actor's slot.
type move struct {
	verb          string
	actor, target int
	slot          CapSlot
	name          string
	word          Privilege
	rights        Rights
}

func (m move) String() string {
	text := fmt.Sprintf("task %d: %s", m.actor, m.verb)
	switch m.verb {
	case "spawn":
		return fmt.Sprintf("%s %s with word %d", text, m.name, m.word)
	case "kill", "restart":
		return fmt.Sprintf("%s task %d", text, m.target)
	case "transfer":
		return fmt.Sprintf("%s slot %d to task %d with %v", text, m.slot, m.target, m.rights)
	case "revoke", "drop", "send":
		return fmt.Sprintf("%s slot %d", text, m.slot)
	}
	return text
}

// wouldBlock is the outcome of a Send or Recv that has to wait.
const wouldBlock Errno = -100

// play makes a move, and returns 0 or why it failed.
func (c calls) play(w world, m move) Errno {
	t, target := w.k.tasks[m.actor], w.k.tasks[m.target]
	var err error
	switch m.verb {
	case "spawn":
		_, err = c.spawn(t, m.slot, m.name, m.word)
	case "kill":
		err = t.Kill(m.slot, target)
	case "restart":
		_, err = c.restart(t, m.slot, target)
	case "exit":
		c.exit(t)
	case "transfer":
		_, err = c.transfer(t, m.slot, target, m.rights)
	case "revoke":
		err = t.Revoke(m.slot)
	case "drop":
		err = t.Drop(m.slot)
	case "alloc":
		err = t.Alloc(1)
	case "free":
		err = t.Free(1)
	case "send":
		err = t.Send(ended(), m.slot, nil)
	case "recv":
		_, err = t.Recv(ended(), EndpointSlot)
	}
	if errors.Is(err, context.Canceled) {
		return wouldBlock
	}
	errno, _ := errors.AsType[Errno](err)
	return errno
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
