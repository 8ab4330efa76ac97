package kernel_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/kernel"
)

func TestSupervisorsTableDecides(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	for _, name := range strings.Fields("shell observe chaos control power ask ask-net prop-p1 stress-s9") {
		assert.True(t, mayIntrospect(start(t, supervisor, name)), name)
	}
	for _, name := range strings.Fields("adv-a11 observe-x Observe ask-x prop supervisor * x-prop-1") {
		assert.False(t, mayIntrospect(start(t, supervisor, name)), name)
	}

	root := supervisor.Task()
	direct, err := root.Spawn(slotOf(t, root, kernel.ResourceSpawn), "observe", 0)
	require.NoError(t, err)
	assert.False(t, mayIntrospect(direct), "the kernel does not read the table")

	bare, err := kernel.Boot(kernel.Config{})
	require.NoError(t, err)
	assert.False(t, mayIntrospect(start(t, bare, "observe")), "no table, no holders")
}

func TestClosestServiceEntryWins(t *testing.T) {
	services := map[string]kernel.Privilege{"*": kernel.PrivilegeIntrospect, "a*": 0, "ab*": kernel.PrivilegeIntrospect, "abc": 0}
	supervisor := boot(t, kernel.Config{Services: services})
	clear(services)
	for name, want := range map[string]bool{"z": true, "a": false, "ab": true, "abc": false, "abcd": true} {
		assert.Equal(t, want, mayIntrospect(start(t, supervisor, name)), name)
	}
}

func TestBootRefusesABadConfig(t *testing.T) {
	for want, cfg := range map[string]kernel.Config{
		"Config.Tasks is -1":         {Tasks: -1},
		"Config.Tasks is 65537":      {Tasks: 65537},
		"Config.Cores is -1":         {Cores: -1},
		"Config.Cores is 3":          {Tasks: 2, Cores: 3},
		"Config.Frames":              {Frames: -1},
		"Config.MemoryLimit":         {MemoryLimit: -1},
		"Config.Board has query 4":   {Board: map[kernel.Query]int64{4: 1}},
		"Config.Board[10]":           {Board: map[kernel.Query]int64{10: -2}},
		`the key "a*b"`:              {Services: map[string]kernel.Privilege{"a*b": 0}},
		`the key ""`:                 {Services: map[string]kernel.Privilege{"": 0}},
		"privilege bit 5 is unknown": {Services: map[string]kernel.Privilege{"a": 1 << 5}},
	} {
		err := errOf(kernel.Boot(cfg))
		assert.ErrorIs(t, err, kernel.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestRefusedSpawnNamesTheCause(t *testing.T) {
	supervisor := boot(t, kernel.Config{Services: map[string]kernel.Privilege{"init": kernel.PrivilegeSpawn | kernel.PrivilegeIntrospect}})
	parent := start(t, supervisor, "init")
	spawn, before := slotOf(t, parent, kernel.ResourceSpawn), table(t, supervisor)
	for _, test := range []struct {
		slot  kernel.CapSlot
		name  string
		word  kernel.Privilege
		errno int64
		says  string
	}{
		{spawn, "x", kernel.PrivilegeIntrospect, -4, "bit 2 needs the spawner to hold INTROSPECT with READ|GRANT"},
		{spawn, "x", kernel.PrivilegeSpawn, -4, "bit 0"},
		{spawn, "x", kernel.PrivilegeConsolePush, -2, "bit 1"},
		{spawn, "x", 1 << 3, -1, "bit 3 is unknown"},
		{spawn, "x", 1 << 63, -1, "bit 63 is unknown"},
		{spawn, "", 0, -1, "0 bytes"},
		{spawn, strings.Repeat("n", 256), 0, -1, "256 bytes"},
		{kernel.EndpointSlot, "x", 0, -2, "has endpoint 101, and the call needs SPAWN"},
		{-1, "x", 0, -2, "slot -1 is empty"},
		{64, "", 1 << 3, -2, "slot 64 is empty"},
	} {
		err := errOf(parent.Spawn(test.slot, test.name, test.word))
		assert.ErrorIs(t, err, kernel.Errno(test.errno), test.says)
		assert.ErrorContains(t, err, test.says)
	}
	assert.Equal(t, before, table(t, supervisor))
	assert.NoError(t, errOf(parent.Spawn(spawn, strings.Repeat("n", 255), 0)))
}

func TestFullTables(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	root := supervisor.Task()
	var last *kernel.Task
	for range 223 {
		last = start(t, supervisor, "worker")
	}
	assert.ErrorIs(t, errOf(supervisor.Start("worker")), kernel.ErrInvalid)
	last, err := root.Restart(slotOf(t, root, kernel.ResourceSpawn), last)
	require.NoError(t, err, "a restart needs no free slot")

	for range 63 {
		give(t, root, kernel.EndpointSlot, last, kernel.RightSend)
	}
	introspect := slotOf(t, root, kernel.ResourceIntrospect)
	assert.ErrorIs(t, errOf(root.Transfer(introspect, last, kernel.RightRead)), kernel.ErrInvalid)
	assert.False(t, mayIntrospect(last))
	require.NoError(t, last.Drop(63))
	assert.EqualValues(t, 63, give(t, root, introspect, last, kernel.RightRead))
	assert.True(t, mayIntrospect(last))
}

func TestRestartsAreCountedByName(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	first, second := start(t, supervisor, "mail"), start(t, supervisor, "mail")
	assert.Zero(t, table(t, supervisor)[2].Restarts, "a second copy is not a restart")

	first.Exit()
	first.Exit()
	assert.Equal(t, kernel.Dead, table(t, supervisor)[1].State)
	start(t, supervisor, "other")
	start(t, supervisor, "mail")
	start(t, supervisor, "mail")
	second.Exit()
	var restarts []int64
	for _, row := range table(t, supervisor) {
		restarts = append(restarts, row.Restarts)
	}
	assert.Equal(t, []int64{0, 0, 1, 1, 1}, restarts)
}

func TestEndedTaskDoesNotBecomeItsSuccessor(t *testing.T) {
	supervisor := boot(t, kernel.Config{Tasks: 2})
	root, old := supervisor.Task(), start(t, supervisor, "observe")
	toOld := give(t, old, kernel.EndpointSlot, root, kernel.RightSend)
	require.NoError(t, root.Send(t.Context(), toOld, nil))
	old.Exit()
	successor := start(t, supervisor, "observe")

	old.Exit()
	assert.False(t, mayIntrospect(old))
	assert.ErrorIs(t, root.Send(t.Context(), toOld, nil), kernel.ErrCapRevoked)
	assert.ErrorIs(t, root.Kill(slotOf(t, root, kernel.ResourceSpawn), old), kernel.ErrInvalid)
	assert.True(t, mayIntrospect(successor))
	assert.Zero(t, table(t, supervisor)[1].QueueDepth)
}

func TestTasksOfNoKernelAreRefused(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	root, dead := supervisor.Task(), start(t, supervisor, "observe")
	dead.Exit()
	for _, task := range []*kernel.Task{nil, {}, dead} {
		task.Exit()
		for _, err := range []error{
			errOf(task.Tasks()), errOf(task.TaskStat(0)), errOf(task.Generation("supervisor")),
			errOf(task.Spawn(0, "x", 0)), task.Kill(0, root), errOf(task.Restart(0, root)),
			errOf(task.Find(kernel.ResourceIntrospect, 0)), errOf(task.Transfer(0, root, kernel.RightSend)),
			task.Revoke(0), task.Drop(0), task.Log(0, "x"), task.Send(t.Context(), 0, nil), errOf(task.Recv(t.Context(), 0)),
		} {
			assert.ErrorIs(t, err, kernel.ErrCapNotHeld)
		}
		for _, err := range []error{task.Alloc(0), task.Free(0), errOf(task.InspectKernel(kernel.QueryCycles, 0))} {
			assert.ErrorIs(t, err, kernel.ErrInvalid)
		}
	}

	spawn := slotOf(t, root, kernel.ResourceSpawn)
	for _, target := range []*kernel.Task{nil, {}, start(t, boot(t, kernel.Config{}), "foreign")} {
		assert.ErrorIs(t, errOf(root.Transfer(spawn, target, kernel.RightWrite)), kernel.ErrInvalid)
		assert.ErrorIs(t, root.Kill(spawn, target), kernel.ErrInvalid)
		assert.ErrorIs(t, errOf(root.Restart(spawn, target)), kernel.ErrInvalid)
	}
	for _, none := range []*kernel.Supervisor{nil, {}} {
		none.Tick()
		assert.ErrorIs(t, errOf(none.Start("observe")), kernel.ErrCapNotHeld)
	}
}

func TestMemoryDoesNotOverflow(t *testing.T) {
	supervisor := boot(t, kernel.Config{Frames: 1 << 51, MemoryLimit: math.MaxInt64})
	task := start(t, supervisor, "big")
	require.NoError(t, task.Alloc(math.MaxInt64))
	assert.ErrorIs(t, task.Alloc(math.MaxInt64), kernel.ErrInvalid)
	assert.ErrorIs(t, task.Free(math.MinInt64), kernel.ErrInvalid)
	assert.ErrorContains(t, supervisor.Task().Alloc(1), "too few free frames")
	task.Exit()
	assert.Equal(t, int64(1<<51), inspect(supervisor.Task(), kernel.QueryFreeFrames))
}

func TestCoresTakeTasksInTurn(t *testing.T) {
	supervisor := boot(t, kernel.Config{Cores: 2})
	idler := start(t, supervisor, "on-core-1")
	start(t, supervisor, "on-core-0")
	states := func() (text string) {
		for _, row := range table(t, supervisor) {
			text += row.State.String() + " "
		}
		return text
	}
	assert.Equal(t, "Running Running Ready ", states())
	supervisor.Tick()
	assert.Equal(t, "Ready Running Running ", states())
	idler.Exit()
	supervisor.Tick()
	assert.Equal(t, "Running Dead Ready ", states())
	assert.EqualValues(t, 1, supervisor.Task().Syscall(nil, kernel.CallInspectKernel, 6, 1, 0))
	assert.EqualValues(t, 2, supervisor.Task().Syscall(nil, kernel.CallInspectKernel, 7, 1, 0))
}

func TestChildOfALargerKernelIsRefused(t *testing.T) {
	root := boot(t, kernel.Config{Tasks: 1}).Task()
	spawn, foreign := slotOf(t, root, kernel.ResourceSpawn), start(t, boot(t, kernel.Config{}), "foreign")
	assert.ErrorIs(t, root.Kill(spawn, foreign), kernel.ErrInvalid)
	assert.ErrorIs(t, errOf(root.Restart(spawn, foreign)), kernel.ErrInvalid)
}

func TestNoTaskSucceedsTheSupervisor(t *testing.T) {
	supervisor := boot(t, kernel.Config{Tasks: 2, Services: map[string]kernel.Privilege{"init": kernel.PrivilegeSpawn}})
	parent := start(t, supervisor, "init")
	supervisor.Task().Exit()
	assert.ErrorIs(t, errOf(parent.Spawn(slotOf(t, parent, kernel.ResourceSpawn), "heir", 0)), kernel.ErrInvalid)
	assert.ErrorIs(t, errOf(supervisor.Start("late")), kernel.ErrCapNotHeld)
}

func TestSlotOfAFailedCallHoldsNothing(t *testing.T) {
	task := start(t, boot(t, kernel.Config{}), "plain")
	require.NoError(t, task.Drop(give(t, task, kernel.EndpointSlot, task, kernel.RightSend)))
	found, err := task.Find(0, 0)
	require.ErrorIs(t, err, kernel.ErrCapNotHeld, "an empty slot is no capability")
	given, err := task.Transfer(kernel.EndpointSlot, nil, kernel.RightSend)
	require.ErrorIs(t, err, kernel.ErrInvalid)
	for _, slot := range []kernel.CapSlot{found, given} {
		assert.ErrorIs(t, task.Send(noWait(), slot, nil), kernel.ErrCapNotHeld)
	}
}

func TestUnknownValuesHaveNames(t *testing.T) {
	assert.Equal(t, "resource 0", kernel.Resource(0).String())
	assert.Equal(t, "resource 6", kernel.Resource(6).String())
	assert.Equal(t, "State(5)", kernel.State(5).String())
}
