package kernel

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
)

const (
	defaultTasks       = 224
	defaultFrames      = 1 << 16
	defaultMemoryLimit = 64 << 20

	maxTasks  = 1 << 16
	maxCaps   = 64
	maxName   = 255
	maxQueue  = 16
	frameSize = 4096
)

// Config describes the machine to model. The zero value is a working machine
// whose supervisor gives no service any privilege.
type Config struct {
	// Tasks is the size of the task table, the supervisor included: at most
	// 65,536, and 224 if zero.
	Tasks int
	// Cores is the number of cores: at most Tasks, and that many if zero, so
	// that no task waits for a core.
	Cores int
	// Frames is the machine's memory in 4,096-byte frames: 65,536 if zero.
	Frames int64
	// MemoryLimit is how many bytes one task may allocate: 64 MiB if zero.
	MemoryLimit int64
	// Board answers the board queries: 10, 13, 14, 15, 18, 19, 20 and 23. No
	// value may be negative. A query without an entry is ErrInvalid.
	Board map[Query]int64
	// Services is the table that [Supervisor.Start] takes privileges from. A
	// key is a name, or a prefix followed by "*". A name beats a prefix, and a
	// longer prefix beats a shorter one.
	Services map[string]Privilege
	// Logger, if not nil, gets each decision of the gate and each [Task.Log].
	// It is called with no lock held.
	Logger *slog.Logger
}

// kernel is the state that tasks share.
type kernel struct {
	frames      int64
	memoryLimit int64
	board       map[Query]int64
	logger      *slog.Logger

	mu    sync.Mutex // guards what follows, and every Task's mutable fields
	tasks []*Task    // by slot; nil if never used
	cores []core
	names nameHistory
	// generation is the last one issued. All resources draw on this counter,
	// so none repeats when a slot or a name is used again.
	generation  uint64
	generations [ResourceIntrospect + 1]uint64 // of the fixed resources
	usedFrames  int64
	ticks       int64
	changed     chan struct{} // closed to wake blocked calls; nil if none waits
}

func newKernel(cfg Config) (*kernel, error) {
	tasks := cmp.Or(cfg.Tasks, defaultTasks)
	cores := cmp.Or(cfg.Cores, tasks)
	switch {
	case tasks < 0 || tasks > maxTasks:
		return nil, ErrInvalid.because("Config.Tasks is %d: use 1 to %d", tasks, maxTasks)
	case cores < 0 || cores > tasks:
		return nil, ErrInvalid.because("Config.Cores is %d: use 1 to %d, the number of tasks", cores, tasks)
	case cfg.Frames < 0:
		return nil, ErrInvalid.because("Config.Frames is %d: use a positive number", cfg.Frames)
	case cfg.MemoryLimit < 0:
		return nil, ErrInvalid.because("Config.MemoryLimit is %d: use a positive number", cfg.MemoryLimit)
	}
	for _, q := range slices.Sorted(maps.Keys(cfg.Board)) {
		if !q.boardFact() {
			return nil, ErrInvalid.because("Config.Board has query %d, which is not a board fact: remove it", q)
		}
		if cfg.Board[q] < 0 {
			return nil, ErrInvalid.because("Config.Board[%d] is negative, so it would read as an error: use 0 or more", q)
		}
	}
	return &kernel{
		frames:      cmp.Or(cfg.Frames, defaultFrames),
		memoryLimit: cmp.Or(cfg.MemoryLimit, defaultMemoryLimit),
		board:       maps.Clone(cfg.Board),
		logger:      cfg.Logger,
		tasks:       make([]*Task, tasks),
		cores:       make([]core, cores),
		names:       nameHistory{},
	}, nil
}

func (k *kernel) nextGeneration() uint64 {
	k.generation++
	return k.generation
}
