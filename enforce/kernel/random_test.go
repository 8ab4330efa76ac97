package kernel_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skillhold/skillhold/enforce/kernel"
	"github.com/skillhold/skillhold/internal/testkit/seeded"
)

// lockstep makes each call on the kernel and on the reference model.
type lockstep struct {
	supervisor *kernel.Supervisor
	ref        *reference
	tasks      map[*refTask]*kernel.Task
	outcomes   map[string]int
}

func number(err error) int64 {
	if errors.Is(err, context.Canceled) {
		return refBlocks
	}
	errno, ok := errors.AsType[kernel.Errno](err)
	if err != nil && !ok {
		return -999
	}
	return int64(errno)
}

// task draws a task that is in the table, or now and then one long gone.
func (l *lockstep) task(t *rapid.T) (*refTask, *kernel.Task) {
	row := rapid.IntRange(0, refTasks).Draw(t, "row")
	if row < refTasks && l.ref.rows[row] != nil {
		return l.ref.rows[row], l.tasks[l.ref.rows[row]]
	}
	task := l.ref.all[rapid.IntRange(0, len(l.ref.all)-1).Draw(t, "task")]
	return task, l.tasks[task]
}

// drawSlot favours slots that hold the resource; 0 stands for any.
func drawSlot(t *rapid.T, task *refTask, resource int) int {
	var slots []int
	for _, slot := range slices.Sorted(maps.Keys(task.caps)) {
		if resource == 0 || task.caps[slot].resource == resource {
			slots = append(slots, slot, slot, slot)
		}
	}
	return rapid.SampledFrom(append(slots, 0, -1, 64)).Draw(t, "slot")
}

func (l *lockstep) step(t *rapid.T) {
	verb := rapid.SampledFrom([]string{
		"transfer", "spawn", "send", "transfer", "revoke", "restart", "alloc", "recv", "kill", "free", "log", "drop", "exit", "tick",
	}).Draw(t, "verb")
	actor, task := l.task(t)
	var want, got int64
	var child *kernel.Task
	var err error
	switch verb {
	case "spawn":
		slot, word := drawSlot(t, actor, refSpawn), rapid.IntRange(0, 8).Draw(t, "word")
		name := rapid.SampledFrom([]string{"observe", "observe-x", "worker", ""}).Draw(t, "name")
		child, err = task.Spawn(kernel.CapSlot(slot), name, kernel.Privilege(word))
		want = l.ref.spawn(actor, slot, name, word)
	case "restart":
		slot := drawSlot(t, actor, refSpawn)
		target, targetTask := l.task(t)
		child, err = task.Restart(kernel.CapSlot(slot), targetTask)
		want = l.ref.restart(actor, slot, target)
	case "kill":
		slot := drawSlot(t, actor, refSpawn)
		target, targetTask := l.task(t)
		want, err = l.ref.kill(actor, slot, target), task.Kill(kernel.CapSlot(slot), targetTask)
	case "transfer":
		slot, rights := drawSlot(t, actor, 0), rapid.IntRange(0, 63).Draw(t, "rights")
		if c := actor.caps[slot]; c != nil && rights%8 != 7 {
			rights = c.rights &^ rights
		}
		target, targetTask := l.task(t)
		var given kernel.CapSlot
		given, err = task.Transfer(kernel.CapSlot(slot), targetTask, kernel.Rights(rights))
		want, got = actor.transfer(slot, target, rights), int64(given)
	case "revoke":
		slot := drawSlot(t, actor, 0)
		want, err = l.ref.revoke(actor, slot), task.Revoke(kernel.CapSlot(slot))
	case "log":
		slot := drawSlot(t, actor, refLog)
		want, err = actor.use(slot, refLog, refWrite), task.Log(kernel.CapSlot(slot), "text")
	case "send":
		slot, message := drawSlot(t, actor, 0), strconv.Itoa(rapid.IntRange(0, 99).Draw(t, "message"))
		want, err = l.ref.send(actor, slot, message), task.Send(noWait(), kernel.CapSlot(slot), []byte(message))
	case "recv":
		slot := drawSlot(t, actor, 0)
		var message []byte
		var wantMessage string
		message, err = task.Recv(noWait(), kernel.CapSlot(slot))
		wantMessage, want = l.ref.recv(actor, slot)
		require.Equal(t, wantMessage, string(message))
	case "alloc", "free":
		n := rapid.SampledFrom([]int64{4096, 1, 4095, 5904, 10001, 0, -1}).Draw(t, "bytes")
		if verb == "alloc" {
			want, err = l.ref.resize(actor, n, 1), task.Alloc(n)
		} else {
			want, err = l.ref.resize(actor, n, -1), task.Free(n)
		}
	case "drop":
		// The supervisor keeps its first table, and its life, or the run would stall.
		if slot := drawSlot(t, actor, 0); actor.row != 0 || slot > 5 {
			want, err = actor.drop(slot), task.Drop(kernel.CapSlot(slot))
		}
	case "exit":
		if actor.row != 0 {
			l.ref.exit(actor)
			task.Exit()
		}
	case "tick":
		l.ref.ticks++
		l.supervisor.Tick()
	}
	if err != nil {
		got = number(err)
	}
	require.Equal(t, want, got, "%s: %v", verb, err)
	l.outcomes[verb+" "+strconv.FormatInt(min(got, 0), 10)]++
	if child != nil {
		l.tasks[l.ref.all[len(l.ref.all)-1]] = child
	}
}

// compare reads the kernel as each task in the table.
func (l *lockstep) compare(t *rapid.T) {
	var want []kernel.TaskStat
	for row, task := range l.ref.rows {
		if task == nil {
			continue
		}
		state := kernel.Running
		if task.dead {
			state = kernel.Dead
		}
		want = append(want, kernel.TaskStat{
			Slot: row, Valid: true, Name: task.name, Core: row, State: state, MemoryUsed: task.memory,
			MemoryLimit: refLimit, QueueDepth: len(task.queue), Restarts: l.ref.restarts(task.name),
		})
	}
	query := rapid.IntRange(0, 25).Filter(func(q int) bool { return q != 2 && q != 6 }).Draw(t, "query")
	for _, task := range l.ref.rows {
		if task == nil {
			continue
		}
		rows, err := l.tasks[task].Tasks()
		if holder := task.holds(refIntrospect, refRead); holder && !slices.Equal(want, rows) || !holder && number(err) != -2 {
			t.Fatalf("task %d (holder = %t) read %+v, %v; the table is %+v", task.row, holder, rows, err, want)
		}
		if want, got := l.ref.inspect(task, query), inspect(l.tasks[task], kernel.Query(query)); want != got {
			t.Fatalf("task %d, query %d: got %d, want %d", task.row, query, got, want)
		}
	}
}

func TestRandomRunsAgreeWithTheReference(t *testing.T) {
	const steps = 400
	outcomes := map[string]int{}
	seeded.Check(t, 100, func(rt *rapid.T) {
		supervisor, ref := boot(t, kernel.Config{Tasks: refTasks, Frames: refFrames, MemoryLimit: refLimit}), newReference()
		l := lockstep{supervisor, ref, map[*refTask]*kernel.Task{ref.rows[0]: supervisor.Task()}, outcomes}
		for range steps {
			l.step(rt)
			l.compare(rt)
		}
	})
	t.Log(outcomes)
	// Agreement means little unless the runs reach the rare results.
	for _, outcome := range []string{
		"spawn 0", "spawn -1", "spawn -2", "spawn -3", "spawn -4", "spawn -6", "restart 0", "kill 0",
		"transfer 0", "transfer -3", "transfer -4", "transfer -6", "revoke 0", "revoke -3",
		"send -6", "recv 0", "recv -100", "alloc -1", "free 0", "log -6",
	} {
		assert.Positive(t, outcomes[outcome], outcome)
	}
}
