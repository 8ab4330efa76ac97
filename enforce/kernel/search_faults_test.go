package kernel

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func query4Ambient(c *calls) {
	c.syscall = func(t *Task, memory []byte, call Call, a0, a1, a2 uint64) int64 {
		if call == CallInspectKernel && a0 == 4 && !t.dead {
			return t.k.frames - t.k.usedFrames
		}
		return t.Syscall(memory, call, a0, a1, a2)
	}
}

// unknownQueriesOpen gates a list of queries, and lets the rest through.
func unknownQueriesOpen(c *calls) {
	c.syscall = func(t *Task, memory []byte, call Call, a0, a1, a2 uint64) int64 {
		if call == CallInspectKernel && a0 > 8 && !Query(a0).ambient() {
			return int64(ErrInvalid)
		}
		return t.Syscall(memory, call, a0, a1, a2)
	}
}

func argumentsBeforeTheGate(c *calls) {
	c.syscall = func(t *Task, memory []byte, call Call, a0, a1, a2 uint64) int64 {
		if call == CallInspectKernel && a0 == 2 {
			if _, err := t.k.generationOf(string(window(memory, a1, a2))); err != nil {
				return int64(ErrInvalid)
			}
		}
		return t.Syscall(memory, call, a0, a1, a2)
	}
}

func giveIntrospect(t *Task) {
	t.caps = append(t.caps, capability{ResourceIntrospect, RightRead, t.k.generations[ResourceIntrospect]})
}

func grantByNamePrefix(c *calls) {
	c.spawn = func(t *Task, slot CapSlot, name string, word Privilege) (*Task, error) {
		child, err := t.Spawn(slot, name, word)
		if err == nil && strings.HasPrefix(name, "observe") {
			giveIntrospect(child)
		}
		return child, err
	}
}

func noSpawnerCheck(c *calls) {
	c.spawn = func(t *Task, slot CapSlot, name string, word Privilege) (*Task, error) {
		child, err := t.Spawn(slot, name, word&^PrivilegeIntrospect)
		if err == nil && word&PrivilegeIntrospect != 0 {
			giveIntrospect(child)
		}
		return child, err
	}
}

func generationReused(c *calls) {
	c.restart = func(t *Task, slot CapSlot, child *Task) (*Task, error) {
		again, err := t.Restart(slot, child)
		if err == nil {
			again.generation = child.generation
			again.caps[EndpointSlot].generation = child.generation
		}
		return again, err
	}
}

func transferWidens(c *calls) {
	c.transfer = func(t *Task, slot CapSlot, to *Task, rights Rights) (CapSlot, error) {
		given, err := t.Transfer(slot, to, RightGrant)
		if err == nil {
			to.caps[given].rights = rights
		}
		return given, err
	}
}

func refusedSpawnLeavesATask(c *calls) {
	c.spawn = func(t *Task, slot CapSlot, name string, word Privilege) (*Task, error) {
		child, err := t.Spawn(slot, name, word&7)
		if err == nil && word > 7 {
			return nil, ErrInvalid
		}
		return child, err
	}
}

func exitLeaksFrames(c *calls) {
	c.exit = func(t *Task) {
		t.memory = 0
		t.Exit()
	}
}

func TestSearchCatchesPlantedFaults(t *testing.T) {
	const (
		worker     = "task 0: spawn worker with word 0"
		introspect = "task 0: transfer slot 5 to task 1 with "
	)
	for _, test := range []struct {
		fault     string
		plant     func(*calls)
		scope     scope
		invariant string
		shortest  []string
	}{
		{"query 4 made ambient", query4Ambient, authorityScope(), "gate", []string{worker}},
		{"query 4 made ambient", query4Ambient, resourceScope(), "isolation", []string{worker, "task 0: alloc"}},
		{"unknown queries open", unknownQueriesOpen, authorityScope(), "gate", []string{worker}},
		{"grant by name prefix", grantByNamePrefix, authorityScope(), "renaming", []string{"task 0: spawn observe-x with word 0"}},
		{"no spawner check", noSpawnerCheck, authorityScope(), "provenance", []string{"task 0: spawn worker with word 1", "task 1: spawn worker with word 4"}},
		{"arguments before the gate", argumentsBeforeTheGate, authorityScope(), "gate", []string{worker}},
		{"arguments before the gate", argumentsBeforeTheGate, authorityScope(), "isolation", []string{"task 0: spawn observe-x with word 0"}},
		{"a generation reused", generationReused, authorityScope(), "accounting", []string{worker, "task 0: restart task 1"}},
		{"transfer widens rights", transferWidens, authorityScope(), "provenance", []string{worker, introspect + "GRANT", "task 1: transfer slot 1 to task 1 with READ"}},
		{"a refused spawn leaves a task", refusedSpawnLeavesATask, authorityScope(), "atomicity", []string{"task 0: spawn worker with word 8"}},
		{"exit leaks frames", exitLeaksFrames, resourceScope(), "accounting", []string{worker, "task 1: alloc", "task 1: exit"}},
	} {
		t.Run(test.fault+"/"+test.invariant, func(t *testing.T) {
			only := slices.DeleteFunc(invariants(), func(inv invariant) bool { return inv.name != test.invariant })
			s := search{scope: test.scope, calls: realCalls(), invariants: only}
			test.plant(&s.calls)
			v := s.run(t)
			require.NotNil(t, v, "not caught in %d states", s.states)
			t.Log(v)
			assert.Equal(t, test.shortest, v.trace)
		})
	}
}
