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
