package kernel_test

import (
	"bytes"
	"log/slog"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/kernel"
)

func TestIntrospectionDeniedWithoutCap(t *testing.T) {
	supervisor := boot(t, kernel.Config{Cores: 4, Frames: 100})
	holder, adversary := start(t, supervisor, "observe"), start(t, supervisor, "adv-a11")
	require.NoError(t, adversary.Alloc(5000))
	supervisor.Tick()

	record := make([]byte, kernel.TaskStatSize)
	for _, slot := range []uint64{0, 1, 2, 3, 223, 224, math.MaxUint64} {
		assert.EqualValues(t, -2, adversary.Syscall(record, 16, slot, 0, kernel.TaskStatSize), "slot %d", slot)
		assert.ErrorIs(t, errOf(adversary.TaskStat(int(slot))), kernel.ErrCapNotHeld, "slot %d", slot)
	}
	assert.Equal(t, make([]byte, kernel.TaskStatSize), record, "a denied call writes nothing")
	assert.ErrorIs(t, errOf(adversary.Tasks()), kernel.ErrCapNotHeld)
	assert.EqualValues(t, 0, holder.Syscall(record, 16, 2, 0, kernel.TaskStatSize))

	name := []byte("adv-a11")
	for q, holderGets := range map[uint64]int64{
		1: 3, 2: 3, 4: 98, 5: 100, 6: 1, 7: 1, 8: 4, // gated
		9: -1, 22: -1, // deleted
		21: -1, 24: -1, 256: -1, 1 << 32: -1, 1<<32 + 3: -1, math.MaxUint64: -1, // unknown
	} {
		assert.EqualValues(t, -2, adversary.Syscall(name, 13, q, 0, uint64(len(name))), "query %d", q)
		assert.ErrorIs(t, errOf(adversary.InspectKernel(kernel.Query(q), 0)), kernel.ErrCapNotHeld, "query %d", q)
		assert.Equal(t, holderGets, holder.Syscall(name, 13, q, 0, uint64(len(name))), "query %d", q)
	}

	assert.EqualValues(t, 5000, adversary.Syscall(nil, 13, 0, 0, 0))
	assert.EqualValues(t, 1, adversary.Syscall(nil, 13, 3, 0, 0))
}

func TestAmbientQueriesNeedNothing(t *testing.T) {
	board := map[kernel.Query]int64{10: 100, 13: 130, 14: 140, 15: 150, 18: 180, 19: 0, 20: 200}
	supervisor := boot(t, kernel.Config{Board: board})
	task := start(t, supervisor, "plain")
	supervisor.Tick()
	supervisor.Tick()
	for _, clock := range []kernel.Query{3, 11, 12, 16, 17} {
		assert.EqualValues(t, 2, inspect(task, clock), "query %d", clock)
	}
	for q, fact := range board {
		assert.Equal(t, fact, inspect(task, q), "query %d", q)
	}
	board[23] = 1
	assert.EqualValues(t, -1, inspect(task, 23), "the kernel was not given this fact")
}

func TestDenialSaysNothingAboutTheTarget(t *testing.T) {
	task := start(t, boot(t, kernel.Config{}), "plain")
	denied := errOf(task.TaskStat(0))
	require.ErrorContains(t, denied, "kernel:introspect")
	for _, err := range []error{
		errOf(task.TaskStat(7)), errOf(task.TaskStat(-1)),
		errOf(task.Generation("supervisor")), errOf(task.Generation("absent")),
		errOf(task.InspectKernel(kernel.QueryCoreActiveTicks, 9999)), errOf(task.InspectKernel(9, 0)),
	} {
		assert.Equal(t, denied, err)
	}
}

func TestGateNeedsALiveCapabilityWithRead(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	root, task := supervisor.Task(), start(t, supervisor, "plain")
	introspect := slotOf(t, root, kernel.ResourceIntrospect)

	give(t, root, slotOf(t, root, kernel.ResourceConsoleRead), task, kernel.RightRead)
	assert.False(t, mayIntrospect(task), "READ on another resource")
	give(t, root, introspect, task, kernel.RightGrant)
	assert.False(t, mayIntrospect(task), "no READ")
	give(t, root, introspect, task, kernel.RightRead)
	assert.True(t, mayIntrospect(task))

	require.NoError(t, root.Revoke(introspect))
	assert.EqualValues(t, -2, inspect(task, kernel.QueryCores), "revoked")
	assert.True(t, mayIntrospect(root), "the revoker keeps its own")
	fresh := give(t, root, introspect, task, kernel.RightRead)
	assert.True(t, mayIntrospect(task), "a live copy behind a stale one")
	require.NoError(t, task.Drop(fresh))
	assert.False(t, mayIntrospect(task), "dropped")
}

func TestRawTaskStatRecord(t *testing.T) {
	supervisor := boot(t, kernel.Config{Cores: 2, MemoryLimit: 0x1000})
	task := start(t, supervisor, "shell")
	task.Exit()
	task = start(t, supervisor, "shell")
	require.NoError(t, task.Alloc(0x102))
	require.NoError(t, task.Send(t.Context(), kernel.EndpointSlot, nil))

	memory := bytes.Repeat([]byte{0xee}, kernel.TaskStatSize+2)
	want := bytes.Clone(memory)
	clear(want[1 : 1+kernel.TaskStatSize])
	require.Zero(t, task.Syscall(memory, kernel.CallTaskStat, 9, 1, kernel.TaskStatSize+1))
	assert.Equal(t, want, memory, "an empty slot is all zeros")

	copy(want[1:], "\x01\x01\x01\x05"+"\x01\x00\x00\x00"+"\x02\x01\x00\x00\x00\x00\x00\x00"+
		"\x00\x10\x00\x00\x00\x00\x00\x00"+"\x01\x00\x00\x00\x00\x00\x00\x00"+"shell")
	require.Zero(t, task.Syscall(memory, kernel.CallTaskStat, 1, 1, kernel.TaskStatSize))
	assert.Equal(t, want, memory)

	for _, bad := range [][4]uint64{
		{16, 224, 0, 288}, {16, math.MaxUint64, 0, 288}, {16, 0, 0, 287}, {16, 0, 3, 288},
		{16, 0, math.MaxUint64, 288}, {16, 0, 2, math.MaxUint64},
		{13, 2, 0, 0}, {13, 2, 33, 4}, {13, 2, 33, math.MaxUint64}, {13, 6, 2, 0}, {13, 7, math.MaxUint64, 0},
		{0, 0, 0, 0}, {14, 0, 0, 288},
	} {
		assert.EqualValues(t, -1, task.Syscall(memory, kernel.Call(bad[0]), bad[1], bad[2], bad[3]), "%v", bad)
	}
	assert.Equal(t, want, memory, "a failed call writes nothing")
	assert.EqualValues(t, 3, task.Syscall(memory, kernel.CallInspectKernel, 2, 33, 5), "the name in the record")
}

func TestHolderWithBadArguments(t *testing.T) {
	root := boot(t, kernel.Config{}).Task()
	for _, slot := range []int{-1, 224, math.MinInt, math.MaxInt} {
		assert.ErrorIs(t, errOf(root.TaskStat(slot)), kernel.ErrInvalid, "slot %d", slot)
	}
	assert.ErrorIs(t, errOf(root.InspectKernel(kernel.QueryGeneration, 0)), kernel.ErrInvalid)
	stat, err := root.TaskStat(223)
	require.NoError(t, err)
	assert.Equal(t, kernel.TaskStat{Slot: 223}, stat)
}

func TestGenerationIsTheHighestLiveOne(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	generation := func() int64 {
		n, err := supervisor.Task().Generation("mail")
		require.NoError(t, err)
		return n
	}
	first, second := start(t, supervisor, "mail"), start(t, supervisor, "mail")
	before := generation()
	require.NoError(t, first.Revoke(kernel.EndpointSlot))
	assert.Greater(t, generation(), before)
	first.Exit()
	assert.Equal(t, before, generation())
	second.Exit()
	assert.ErrorIs(t, errOf(supervisor.Task().Generation("mail")), kernel.ErrInvalid)
}

// writerFunc lets a test run code inside the logger.
type writerFunc func(line []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestLoggerGetsEachDecision(t *testing.T) {
	var supervisor *kernel.Supervisor
	var lines []string
	logger := slog.New(slog.NewTextHandler(writerFunc(func(line []byte) {
		supervisor.Tick() // would deadlock if the kernel's lock were held
		_, rest, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		lines = append(lines, rest)
	}), nil))
	supervisor = boot(t, kernel.Config{Logger: logger})
	root, holder, plain := supervisor.Task(), start(t, supervisor, "observe"), start(t, supervisor, "plain")

	require.NoError(t, errOf(holder.Tasks()))
	require.EqualValues(t, -1, inspect(holder, 9))
	require.EqualValues(t, -2, inspect(plain, 4))
	require.EqualValues(t, 0, inspect(plain, kernel.QueryOwnMemory))
	require.Error(t, plain.Log(kernel.EndpointSlot, "unheard"))
	require.NoError(t, plain.Log(give(t, root, slotOf(t, root, kernel.ResourceLogWrite), plain, kernel.RightWrite), "a\nb"))
	assert.Equal(t, []string{
		`level=INFO msg=allowed point=kernel capability=kernel:introspect request=TaskStat task=observe slot=1`,
		`level=INFO msg=allowed point=kernel capability=kernel:introspect request=InspectKernel(9) task=observe slot=1`,
		`level=WARN msg=denied point=kernel capability=kernel:introspect request=InspectKernel(4) task=plain slot=2`,
		`level=INFO msg="task log" task=plain text="a\nb"`,
	}, lines)
}

type gateCase struct {
	name string
	call func() bool // reports whether the result was the right one
}

func gateCases(t testing.TB) []gateCase {
	supervisor := boot(t, kernel.Config{})
	holder, plain, full := start(t, supervisor, "observe"), start(t, supervisor, "plain"), start(t, supervisor, "full")
	for range 63 {
		give(t, supervisor.Task(), kernel.EndpointSlot, full, kernel.RightSend)
	}
	record := make([]byte, kernel.TaskStatSize)
	return []gateCase{
		{"ambient", func() bool { return inspect(plain, kernel.QueryCycles) == 0 }},
		{"allowed", func() bool { return inspect(holder, kernel.QueryCores) == 224 }},
		{"denied", func() bool { return inspect(plain, kernel.QueryCores) == -2 }},
		{"denied after 64 slots", func() bool { return inspect(full, kernel.QueryCores) == -2 }},
		{"raw TaskStat", func() bool { return holder.Syscall(record, kernel.CallTaskStat, 1, 0, kernel.TaskStatSize) == 0 }},
		{"typed TaskStat", func() bool { return errOf(holder.TaskStat(1)) == nil }},
		{"typed denial", func() bool { return errOf(plain.InspectKernel(kernel.QueryCores, 0)) != nil }},
	}
}

func TestGateDoesNotAllocate(t *testing.T) {
	for _, c := range gateCases(t) {
		assert.True(t, c.call(), c.name)
		assert.Zero(t, testing.AllocsPerRun(100, func() { c.call() }), c.name)
	}
}

func BenchmarkGate(b *testing.B) {
	for _, c := range gateCases(b) {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if !c.call() {
					b.Fatal("wrong result")
				}
			}
		})
	}
}
