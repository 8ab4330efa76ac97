package kernel

import (
	"fmt"
	"slices"
)

// invariant is one of the six properties. Each check returns "" if it holds.
type invariant struct {
	name  string
	state func(s *search, w world) string
	step  func(s *search, e edge) string
}

// edge is one move, with the states on both sides of it.
type edge struct {
	before, after world
	move          move
	result        Errno
}

func invariants() []invariant {
	return []invariant{
		{name: "gate", state: deniedExactlyWithoutTheCapability},
		{name: "isolation", state: nonHoldersLearnNothing},
		{name: "provenance", step: capabilitiesComeFromGrant},
		{name: "renaming", state: namesDoNotOpenTheGate, step: namesDecideNothing},
		{name: "atomicity", state: readingChangesNothing, step: failureChangesNothing},
		{name: "accounting", state: booksBalance, step: generationsRise},
	}
}

// probe is one introspection call. Whether it is gated is written out here
// from the specification, not taken from Query.ambient.
type probe struct {
	call   Call
	a0, a1 uint64
	name   string // for query 2
	gated  bool
}

func (p probe) String() string {
	if p.call == CallTaskStat {
		return fmt.Sprintf("TaskStat(%d)", p.a0)
	}
	return fmt.Sprintf("InspectKernel(%d, %d, %q)", p.a0, p.a1, p.name)
}

func probes() []probe {
	var all []probe
	for q := range uint64(25) {
		ambient := slices.Contains([]uint64{0, 3, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 23}, q)
		all = append(all, probe{call: CallInspectKernel, a0: q, gated: !ambient})
	}
	for slot := range uint64(searchTasks + 1) {
		all = append(all, probe{call: CallTaskStat, a0: slot, gated: true})
	}
	return append(all,
		probe{call: CallInspectKernel, a0: 2, name: "worker", gated: true},
		probe{call: CallInspectKernel, a0: 6, a1: 99, gated: true})
}

// answer is all that a caller gets from a probe.
type answer struct {
	result int64
	memory [TaskStatSize]byte
}

func (s *search) ask(t *Task, p probe) answer {
	a := &s.scratch
	*a = answer{}
	length := uint64(TaskStatSize)
	if p.call == CallInspectKernel {
		length = uint64(copy(a.memory[:], p.name))
	}
	a.result = s.calls.syscall(t, a.memory[:], p.call, p.a0, p.a1, length)
	return *a
}

// eachProbe tries every probe as every task, dead ones too.
func (s *search) eachProbe(w world, check func(t *Task, p probe) string) string {
	for _, t := range w.k.tasks {
		if t == nil {
			continue
		}
		for _, p := range s.probes {
			if problem := check(t, p); problem != "" {
				return fmt.Sprintf("task %d: %v %s", t.slot, p, problem)
			}
		}
	}
	return ""
}

func deniedExactlyWithoutTheCapability(s *search, w world) string {
	return s.eachProbe(w, func(t *Task, p probe) string {
		holder := w.holds(t, ResourceIntrospect, RightRead)
		if result := s.ask(t, p).result; (result == -2) != (p.gated && !holder) {
			return fmt.Sprintf("gives %d, with holder = %t", result, holder)
		}
		return ""
	})
}

// view is all that a non-holder's answer may depend on.
type view struct {
	probe  probe
	dead   bool
	memory int64
}

func nonHoldersLearnNothing(s *search, w world) string {
	return s.eachProbe(w, func(t *Task, p probe) string {
		if w.holds(t, ResourceIntrospect, RightRead) {
			return ""
		}
		v, got := view{p, t.dead, t.memory}, s.ask(t, p)
		earlier, ok := s.views[v]
		if !ok {
			s.views[v] = got
		} else if got != earlier {
			return fmt.Sprintf("gives a non-holder %d, and gave %d where only other tasks differed", got.result, earlier.result)
		}
		return ""
	})
}

// capabilitiesComeFromGrant is the step of an induction that starts at boot. A
// stale capability that works again counts as a new one.
func capabilitiesComeFromGrant(_ *search, e edge) string {
	actor := e.before.k.tasks[e.move.actor]
	for i, t := range e.after.k.tasks {
		if t == nil {
			continue
		}
		old := e.before.k.tasks[i]
		born := old == nil || old.id != t.id
		for slot, c := range t.caps {
			kept := !born && slot < len(old.caps) && old.caps[slot] == c && e.before.current(c)
			ownEndpoint := born && c.resource == Resource(100+i)
			switch {
			case kept || ownEndpoint || !e.after.current(c):
			case !e.before.holds(actor, c.resource, c.rights|RightGrant):
				return fmt.Sprintf("task %d gains %v with %v, which task %d could not grant", i, c.resource, c.rights, actor.slot)
			case born && c.rights&RightGrant != 0:
				return fmt.Sprintf("task %d is born able to pass on %v", i, c.resource)
			}
		}
	}
	return ""
}

func namesDoNotOpenTheGate(s *search, w world) string {
	twin := w.renamed()
	return s.eachProbe(w, func(t *Task, p probe) string {
		result := s.ask(t, p).result
		p.name = rename(p.name)
		if other := s.ask(twin.k.tasks[t.slot], p).result; other != result {
			return fmt.Sprintf("gives %d, and %d under other names", result, other)
		}
		return ""
	})
}

func namesDecideNothing(s *search, e edge) string {
	if s.twinOf.k != e.before.k {
		s.twin, s.twinOf = e.before.renamed(), e.before
	}
	twin, m := s.twin, e.move
	if e.result == 0 {
		s.twinOf = world{}
	}
	m.name = rename(m.name)
	if result := s.calls.play(twin, m); result != e.result {
		return fmt.Sprintf("gives %d, and %d under other names", e.result, result)
	}
	if e.result == 0 && twin.key(false) != e.after.key(false) {
		return "leaves another state under other names"
	}
	return ""
}

func readingChangesNothing(s *search, w world) string {
	after := w.clone()
	problem := s.eachProbe(after, func(t *Task, p probe) string {
		if a := s.ask(t, p); a.result < 0 && p.name == "" && a.memory != [TaskStatSize]byte{} {
			return "fails, but writes to the caller's memory"
		}
		return ""
	})
	if problem == "" && !after.equal(w) {
		return "introspection changes the kernel"
	}
	return problem
}

func failureChangesNothing(_ *search, e edge) string {
	if e.result != 0 && !e.after.equal(e.before) {
		return fmt.Sprintf("fails with %d, but changes the kernel", e.result)
	}
	return ""
}

func booksBalance(_ *search, w world) string {
	var frames, live int64
	for slot, t := range w.k.tasks {
		switch {
		case t == nil:
		case t.slot != slot:
			return fmt.Sprintf("task %d also owns task %d's endpoint", slot, t.slot)
		case t.dead && (t.memory != 0 || len(t.caps) != 0 || len(t.queue) != 0):
			return fmt.Sprintf("dead task %d keeps memory, capabilities or messages", slot)
		case t.memory < 0 || t.memory > w.k.memoryLimit:
			return fmt.Sprintf("task %d has %d bytes", slot, t.memory)
		case !t.dead:
			frames += (t.memory + 4095) / 4096
			live++
		}
	}
	if frames != w.k.usedFrames || frames > w.k.frames {
		return fmt.Sprintf("tasks have %d frames, and the kernel counts %d of %d", frames, w.k.usedFrames, w.k.frames)
	}
	if counted := w.k.liveEndpoints(); counted != live {
		return fmt.Sprintf("%d live endpoints have %d owners", counted, live)
	}
	return ""
}

func generationsRise(_ *search, e edge) string {
	for slot, t := range e.after.k.tasks {
		if old := e.before.k.tasks[slot]; t == nil || old != nil && old.id == t.id {
			continue
		}
		if earlier := e.before.highest[t.name]; t.generation <= earlier {
			return fmt.Sprintf("%s starts at generation %d, and has had %d", t.name, t.generation, earlier)
		}
	}
	return ""
}
