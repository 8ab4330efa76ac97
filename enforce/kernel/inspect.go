package kernel

// Query is what InspectKernel is asked. Besides the named ones, 11, 12, 16 and
// 17 are ambient clocks, and those of Config.Board are ambient facts. Any
// other number is ErrCapNotHeld, or ErrInvalid for a holder.
type Query uint64

// The named queries. The model has one source of time: the cycle counter and
// every clock read the number of calls to [Supervisor.Tick].
const (
	QueryOwnMemory       Query = 0 // ambient: the bytes that the caller has allocated
	QueryEndpoints       Query = 1 // the number of live endpoints
	QueryGeneration      Query = 2 // a named endpoint's generation; see [Task.Generation]
	QueryCycles          Query = 3 // ambient: the cycle counter
	QueryFreeFrames      Query = 4 // the frames that no task occupies
	QueryTotalFrames     Query = 5 // the machine's frames
	QueryCoreActiveTicks Query = 6 // the ticks in which core arg ran a task
	QueryCoreTotalTicks  Query = 7 // all the ticks of core arg
	QueryCores           Query = 8 // the number of cores
)

// TaskStat is one row of the task table.
type TaskStat struct {
	Slot        int  // the row's index; the supervisor's is 0
	Valid       bool // false for a slot never used, whose later fields are zero
	Name        string
	Core        int
	State       State
	MemoryUsed  int64 // in bytes
	MemoryLimit int64 // in bytes
	QueueDepth  int   // messages that wait at the task's endpoint
	// Restarts is how many tasks of this name have taken the place of one that
	// ended. The kernel remembers at least the 1,024 names most recently
	// started, and every name in the table.
	Restarts int64
}

// InspectKernel answers a query. Only the two per-core queries read arg.
// Unless the query is ambient, a caller without a live ResourceIntrospect with
// RightRead gets ErrCapNotHeld, whatever the arguments are.
func (t *Task) InspectKernel(q Query, arg uint64) (value int64, err error) {
	err = t.introspect(CallInspectKernel, q, func(t *Task) error {
		value, err = t.answer(q, arg)
		return err
	})
	return value, err
}

// Generation is InspectKernel's QueryGeneration: the highest generation among
// the endpoints of live tasks with that name, or ErrInvalid if there is none.
func (t *Task) Generation(name string) (generation int64, err error) {
	err = t.introspect(CallInspectKernel, QueryGeneration, func(t *Task) error {
		generation, err = t.k.generationOf(name)
		return err
	})
	return generation, err
}

// TaskStat reads one row of the task table. It is always gated, even for the
// caller's own row. A slot outside the table is ErrInvalid.
func (t *Task) TaskStat(slot int) (stat TaskStat, err error) {
	err = t.introspect(CallTaskStat, 0, func(t *Task) error {
		if slot < 0 || slot >= len(t.k.tasks) {
			return ErrInvalid.because("no task slot %d: use 0 to %d", slot, len(t.k.tasks)-1)
		}
		stat = t.k.stat(slot)
		return nil
	})
	return stat, err
}

// Tasks reads every valid row, in slot order, at one instant and on one
// decision of the gate.
func (t *Task) Tasks() (stats []TaskStat, err error) {
	err = t.introspect(CallTaskStat, 0, func(t *Task) error {
		for slot, task := range t.k.tasks {
			if task != nil {
				stats = append(stats, t.k.stat(slot))
			}
		}
		return nil
	})
	return stats, err
}

func (t *Task) answer(q Query, arg uint64) (int64, error) {
	k := t.k
	switch q {
	case QueryOwnMemory:
		return t.memory, nil
	case QueryEndpoints:
		return k.liveEndpoints(), nil
	case QueryGeneration:
		return 0, ErrInvalid.because("query 2 takes a name: call Generation")
	case QueryFreeFrames:
		return k.frames - k.usedFrames, nil
	case QueryTotalFrames:
		return k.frames, nil
	case QueryCoreActiveTicks, QueryCoreTotalTicks:
		if arg >= uint64(len(k.cores)) {
			return 0, ErrInvalid.because("no core %d: use 0 to %d", arg, len(k.cores)-1)
		}
		if q == QueryCoreActiveTicks {
			return k.cores[arg].activeTicks, nil
		}
		return k.ticks, nil
	case QueryCores:
		return int64(len(k.cores)), nil
	}
	if q.clock() {
		return k.ticks, nil
	}
	if fact, ok := k.board[q]; ok {
		return fact, nil
	}
	return 0, ErrInvalid.because("this machine has no query %d", q)
}

func (k *kernel) liveEndpoints() (n int64) {
	for _, t := range k.tasks {
		if t != nil && !t.dead {
			n++
		}
	}
	return n
}

func (k *kernel) generationOf(name string) (int64, error) {
	var highest uint64
	for _, t := range k.tasks {
		if t != nil && !t.dead && t.name == name {
			highest = max(highest, t.generation)
		}
	}
	if highest == 0 {
		return 0, ErrInvalid.because("no live task has that name")
	}
	return int64(highest), nil
}

func (k *kernel) stat(slot int) TaskStat {
	t := k.tasks[slot]
	if t == nil {
		return TaskStat{Slot: slot}
	}
	return TaskStat{
		Slot:        slot,
		Valid:       true,
		Name:        t.name,
		Core:        t.core(),
		State:       t.state(),
		MemoryUsed:  t.memory,
		MemoryLimit: k.memoryLimit,
		QueueDepth:  len(t.queue),
		Restarts:    k.names[t.name].restarts,
	}
}
