package kernel

// maxRetiredNames bounds how many names are remembered beyond the size of the
// task table, so that a host may start new names for ever.
const maxRetiredNames = 1024

// nameHistory counts restarts by name. No decision reads it.
type nameHistory map[string]nameRecord

type nameRecord struct {
	slots      int    // rows of the task table that show this name
	unreplaced int64  // tasks that ended, and that no later one has replaced
	restarts   int64  // tasks that replaced one
	lastStart  uint64 // the generation of the newest task
}

// started records a task. A second copy beside a running one is no restart.
func (h nameHistory) started(name string, generation uint64) {
	r := h[name]
	r.slots++
	r.lastStart = generation
	if r.unreplaced > 0 {
		r.unreplaced--
		r.restarts++
	}
	h[name] = r
}

func (h nameHistory) ended(name string) {
	r := h[name]
	r.unreplaced++
	h[name] = r
}

func (h nameHistory) leftTable(name string) {
	r := h[name]
	r.slots--
	h[name] = r
}

// trim forgets the name that started longest ago and is in no slot, if there
// are more names than a table of that size may keep.
func (h nameHistory) trim(tableSize int) {
	if len(h) <= tableSize+maxRetiredNames {
		return
	}
	oldest, oldestStart := "", ^uint64(0)
	for name, r := range h {
		if r.slots == 0 && r.lastStart < oldestStart {
			oldest, oldestStart = name, r.lastStart
		}
	}
	delete(h, oldest)
}
