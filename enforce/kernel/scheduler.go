package kernel

import "fmt"

// State is what a task is doing.
type State uint8

// The states of a task.
const (
	Ready State = iota // waiting for its core
	Running
	BlockedOnRecv
	BlockedOnSend
	Dead
)

// String returns the name of the constant.
func (s State) String() string {
	if s > Dead {
		return fmt.Sprintf("State(%d)", uint8(s))
	}
	return [...]string{"Ready", "Running", "BlockedOnRecv", "BlockedOnSend", "Dead"}[s]
}

// A core runs, in turn, the tasks whose slot is its number modulo the number
// of cores.
type core struct {
	next        int // the slot from which it looks for a task to run
	activeTicks int64
}

func (t *Task) core() int { return t.slot % len(t.k.cores) }

func (t *Task) state() State {
	switch {
	case t.dead:
		return Dead
	case t.receiving > 0:
		return BlockedOnRecv
	case t.sending > 0:
		return BlockedOnSend
	case t.k.running(t.core()) == t:
		return Running
	}
	return Ready
}

// running returns the task on a core, or nil if the core is idle.
func (k *kernel) running(core int) *Task {
	var first *Task
	for slot := core; slot < len(k.tasks); slot += len(k.cores) {
		t := k.tasks[slot]
		if t == nil || t.dead || t.receiving > 0 || t.sending > 0 {
			continue
		}
		if slot >= k.cores[core].next {
			return t
		}
		if first == nil {
			first = t
		}
	}
	return first
}

func (k *kernel) tick() {
	k.ticks++
	for i := range k.cores {
		if t := k.running(i); t != nil {
			k.cores[i].activeTicks++
			k.cores[i].next = t.slot + 1
		}
	}
}
