package kernel_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/enforce/kernel"
)

func TestRecvBlocksUntilAMessageComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		supervisor := boot(t, kernel.Config{})
		root, server := supervisor.Task(), start(t, supervisor, "server")
		toServer := give(t, server, kernel.EndpointSlot, root, kernel.RightSend)
		var got []byte
		go func() { got, _ = server.Recv(t.Context(), kernel.EndpointSlot) }()
		synctest.Wait()
		assert.Equal(t, kernel.BlockedOnRecv, table(t, supervisor)[1].State)

		assert.ErrorIs(t, root.Send(t.Context(), toServer, make([]byte, 4097)), kernel.ErrInvalid)
		message := []byte("ping")
		require.NoError(t, root.Send(t.Context(), toServer, message))
		clear(message)
		synctest.Wait()
		assert.Equal(t, "ping", string(got))
		assert.Equal(t, kernel.Running, table(t, supervisor)[1].State)
	})
}

func TestBlockedSendEnds(t *testing.T) {
	type scene struct {
		client, server *kernel.Task
		slot           kernel.CapSlot
		cancel         func()
	}
	for name, test := range map[string]struct {
		then func(s scene) error
		want error
	}{
		"room is made":     {func(s scene) error { return errOf(s.server.Recv(noWait(), kernel.EndpointSlot)) }, nil},
		"it is revoked":    {func(s scene) error { return s.server.Revoke(kernel.EndpointSlot) }, kernel.ErrCapRevoked},
		"it is dropped":    {func(s scene) error { return s.client.Drop(s.slot) }, kernel.ErrCapNotHeld},
		"the server ends":  {func(s scene) error { s.server.Exit(); return nil }, kernel.ErrCapRevoked},
		"the client ends":  {func(s scene) error { s.client.Exit(); return nil }, kernel.ErrCapNotHeld},
		"the context ends": {func(s scene) error { s.cancel(); return nil }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				supervisor := boot(t, kernel.Config{})
				client, server := start(t, supervisor, "client"), start(t, supervisor, "server")
				slot := give(t, server, kernel.EndpointSlot, client, kernel.RightSend)
				for range 16 {
					require.NoError(t, client.Send(noWait(), slot, nil))
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				done := make(chan error)
				go func() { done <- client.Send(ctx, slot, nil) }()
				synctest.Wait()
				assert.Equal(t, kernel.BlockedOnSend, table(t, supervisor)[1].State)

				require.NoError(t, test.then(scene{client, server, slot, cancel}))
				assert.ErrorIs(t, <-done, test.want)
				assert.NotEqual(t, kernel.BlockedOnSend, table(t, supervisor)[1].State)
			})
		})
	}
}

func TestConcurrentUse(t *testing.T) {
	const workers, rounds = 8, 300
	supervisor := boot(t, kernel.Config{Tasks: workers + 1, Cores: 2, Frames: workers})
	root := supervisor.Task()
	logSlot := slotOf(t, root, kernel.ResourceLogWrite)
	var wg sync.WaitGroup
	for i := range workers {
		name := []string{"observe", "observe-x"}[i%2]
		wg.Go(func() {
			for range rounds {
				task, err := supervisor.Start(name)
				assert.NoError(t, err)
				assert.NoError(t, task.Alloc(100))
				assert.NoError(t, task.Send(t.Context(), kernel.EndpointSlot, nil))
				assert.Equal(t, name == "observe", errOf(task.Tasks()) == nil)

				slot, err := root.Transfer(logSlot, task, kernel.RightWrite)
				assert.NoError(t, err)
				assert.NoError(t, root.Revoke(logSlot))
				assert.ErrorIs(t, task.Log(slot, "late"), kernel.ErrCapRevoked)
				supervisor.Tick()
				task.Exit()
			}
		})
	}
	wg.Go(func() {
		for range workers * rounds {
			assert.NoError(t, errOf(root.Recv(t.Context(), kernel.EndpointSlot)))
		}
	})
	for range workers * rounds {
		assert.NoError(t, root.Send(t.Context(), kernel.EndpointSlot, nil))
	}
	wg.Wait()
	assert.EqualValues(t, 1, inspect(root, kernel.QueryEndpoints))
	assert.EqualValues(t, workers, inspect(root, kernel.QueryFreeFrames))
	assert.EqualValues(t, workers*rounds, inspect(root, kernel.QueryCycles))
}

// whileBlocked runs a function after a call has released the kernel's lock to
// wait, and before it can wake.
type whileBlocked struct {
	context.Context //nolint:containedctx // it is a context
	run             func()
}

func (c whileBlocked) Done() <-chan struct{} {
	c.run()
	return c.Context.Done()
}

func TestBlockedCallKeepsToItsEndpoint(t *testing.T) {
	for name, test := range map[string]struct {
		queued int
		call   func(ctx context.Context, task *kernel.Task, slot kernel.CapSlot) error
	}{
		"Send": {16, func(ctx context.Context, task *kernel.Task, slot kernel.CapSlot) error {
			return task.Send(ctx, slot, []byte("for the server"))
		}},
		"Recv": {0, func(ctx context.Context, task *kernel.Task, slot kernel.CapSlot) error {
			return errOf(task.Recv(ctx, slot))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			const rights = kernel.RightSend | kernel.RightRecv
			supervisor := boot(t, kernel.Config{})
			client, server, other := start(t, supervisor, "client"), start(t, supervisor, "server"), start(t, supervisor, "other")
			slot := give(t, server, kernel.EndpointSlot, client, rights)
			for range test.queued {
				require.NoError(t, client.Send(noWait(), slot, nil))
			}
			require.NoError(t, other.Send(noWait(), kernel.EndpointSlot, nil))

			ctx := whileBlocked{t.Context(), func() {
				require.NoError(t, client.Drop(slot))
				require.Equal(t, slot, give(t, other, kernel.EndpointSlot, client, rights))
			}}
			assert.ErrorIs(t, test.call(ctx, client, slot), kernel.ErrCapNotHeld)
			assert.Equal(t, 1, table(t, supervisor)[3].QueueDepth, "the other endpoint is untouched")
		})
	}
}

func TestNilContextCannotWait(t *testing.T) {
	var none context.Context
	task := start(t, boot(t, kernel.Config{}), "plain")
	assert.ErrorIs(t, errOf(task.Recv(none, kernel.EndpointSlot)), kernel.ErrInvalid)
	for range 16 {
		require.NoError(t, task.Send(noWait(), kernel.EndpointSlot, make([]byte, 4096)))
	}
	assert.ErrorIs(t, task.Send(none, kernel.EndpointSlot, nil), kernel.ErrInvalid)
}

func TestEveryWaiterWakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		supervisor := boot(t, kernel.Config{})
		first, second := start(t, supervisor, "first"), start(t, supervisor, "second")
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 3)
		wait := func(ctx context.Context, task *kernel.Task) {
			go func() { done <- errOf(task.Recv(ctx, kernel.EndpointSlot)) }()
			synctest.Wait()
		}
		wait(t.Context(), first)
		wait(ctx, first)
		wait(t.Context(), second)

		cancel()
		assert.ErrorIs(t, <-done, context.Canceled)
		assert.Equal(t, kernel.BlockedOnRecv, table(t, supervisor)[1].State, "its other call still waits")

		require.NoError(t, second.Revoke(kernel.EndpointSlot), "an owner's own wait outlasts its revocation")
		for _, task := range []*kernel.Task{first, second} {
			require.NoError(t, task.Send(noWait(), kernel.EndpointSlot, nil))
			assert.NoError(t, <-done)
		}
	})
}

func TestBlockedTaskGivesUpItsCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		supervisor := boot(t, kernel.Config{Cores: 1})
		receiver, sender := start(t, supervisor, "receiver"), start(t, supervisor, "sender")
		start(t, supervisor, "busy")
		go func() { _, _ = receiver.Recv(t.Context(), kernel.EndpointSlot) }()
		go func() {
			for range 17 {
				_ = sender.Send(t.Context(), kernel.EndpointSlot, nil)
			}
		}()
		synctest.Wait()
		supervisor.Tick()
		assert.Equal(t, kernel.Running, table(t, supervisor)[3].State)
	})
}

func TestNoReadFollowsARevocation(t *testing.T) {
	supervisor := boot(t, kernel.Config{})
	root, reader := supervisor.Task(), start(t, supervisor, "reader")
	introspect := slotOf(t, root, kernel.ResourceIntrospect)
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	for range 4 {
		wg.Go(func() {
			for ctx.Err() == nil {
				if stat, _ := reader.TaskStat(0); !assert.Zero(t, stat.MemoryUsed) {
					return
				}
			}
		})
	}
	// The supervisor has memory only while the reader's capability is stale.
	for range 20000 {
		slot := give(t, root, introspect, reader, kernel.RightRead)
		require.NoError(t, root.Revoke(introspect))
		require.NoError(t, root.Alloc(1))
		require.NoError(t, reader.Drop(slot))
		require.NoError(t, root.Free(1))
	}
}
