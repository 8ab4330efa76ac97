package kernel_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/kernel"
)

// boot starts a kernel with the standard table, unless cfg has its own.
func boot(t testing.TB, cfg kernel.Config) *kernel.Supervisor {
	t.Helper()
	if cfg.Services == nil {
		cfg.Services = kernel.StandardServices()
	}
	supervisor, err := kernel.Boot(cfg)
	require.NoError(t, err)
	return supervisor
}

func start(t testing.TB, supervisor *kernel.Supervisor, name string) *kernel.Task {
	t.Helper()
	task, err := supervisor.Start(name)
	require.NoError(t, err)
	return task
}

func slotOf(t testing.TB, task *kernel.Task, r kernel.Resource) kernel.CapSlot {
	t.Helper()
	slot, err := task.Find(r, 0)
	require.NoError(t, err)
	return slot
}

func give(t testing.TB, from *kernel.Task, slot kernel.CapSlot, to *kernel.Task, rights kernel.Rights) kernel.CapSlot {
	t.Helper()
	given, err := from.Transfer(slot, to, rights)
	require.NoError(t, err)
	return given
}

func table(t testing.TB, supervisor *kernel.Supervisor) []kernel.TaskStat {
	t.Helper()
	rows, err := supervisor.Task().Tasks()
	require.NoError(t, err)
	return rows
}

func inspect(task *kernel.Task, q kernel.Query) int64 {
	return task.Syscall(nil, kernel.CallInspectKernel, uint64(q), 0, 0)
}

func mayIntrospect(task *kernel.Task) bool { return inspect(task, kernel.QueryCores) > 0 }

// noWait makes Send and Recv fail where they would block.
func noWait() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func errOf[T any](_ T, err error) error { return err }
