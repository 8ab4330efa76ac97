package kernel

import (
	"bytes"
	"context"
	"slices"
)

// Send queues a copy of a message, of at most 4,096 bytes, at the endpoint in
// a slot that has RightSend. While 16 messages wait there, the task is
// BlockedOnSend. If ctx ends while it would block, Send returns ctx's error.
func (t *Task) Send(ctx context.Context, slot CapSlot, message []byte) error {
	t = t.enter()
	defer t.leave()
	owner, err := t.endpointAt(slot, RightSend)
	if err != nil {
		return err
	}
	if len(message) > frameSize {
		return ErrInvalid.because("the message has %d bytes: send at most %d", len(message), frameSize)
	}
	for len(owner.queue) >= maxQueue {
		if err := t.k.block(ctx, &t.sending); err != nil {
			return err
		}
		if err := t.stillHolds(slot, RightSend, owner); err != nil {
			return err
		}
	}
	owner.queue = append(owner.queue, bytes.Clone(message))
	t.k.wake()
	return nil
}

// Recv takes the oldest message from the endpoint in a slot that has
// RightRecv. While there is none, the task is BlockedOnRecv. If ctx ends while
// it would block, Recv returns ctx's error.
func (t *Task) Recv(ctx context.Context, slot CapSlot) ([]byte, error) {
	t = t.enter()
	defer t.leave()
	owner, err := t.endpointAt(slot, RightRecv)
	if err != nil {
		return nil, err
	}
	for len(owner.queue) == 0 {
		if err := t.k.block(ctx, &t.receiving); err != nil {
			return nil, err
		}
		if err := t.stillHolds(slot, RightRecv, owner); err != nil {
			return nil, err
		}
	}
	message := owner.queue[0]
	owner.queue = slices.Delete(owner.queue, 0, 1)
	t.k.wake()
	return message, nil
}

// endpointAt returns the owner of the endpoint in a slot. No fixed resource
// ever has RightSend or RightRecv, so the rights also settle the kind.
func (t *Task) endpointAt(slot CapSlot, right Rights) (*Task, error) {
	c, err := t.at(slot, right)
	if err != nil {
		return nil, err
	}
	return t.k.owner(c.resource), nil
}

// stillHolds checks a slot after a wait. It may have been dropped and filled
// again, and the call must not carry on with another task's endpoint.
func (t *Task) stillHolds(slot CapSlot, right Rights, owner *Task) error {
	now, err := t.endpointAt(slot, right)
	if err == nil && now != owner {
		return ErrCapNotHeld.because("slot %d was dropped while the call waited, and now has another endpoint: keep a slot until its calls return", slot)
	}
	return err
}

// block releases the lock until something changes. The caller must then check
// its capability again, since it may have been revoked meanwhile.
func (k *kernel) block(ctx context.Context, waiters *int) error {
	if ctx == nil {
		return ErrInvalid.because("the call must wait, and its context is nil: pass one")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if k.changed == nil {
		k.changed = make(chan struct{})
	}
	changed := k.changed
	*waiters++
	k.mu.Unlock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
	k.mu.Lock()
	*waiters--
	return nil
}

func (k *kernel) wake() {
	if k.changed != nil {
		close(k.changed)
		k.changed = nil
	}
}
