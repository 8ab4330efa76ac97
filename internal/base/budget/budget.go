// Package budget bounds the memory that peers can make the host hold at once.
package budget

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Free is how much of a message is read without asking. Small messages so never
// wait behind large ones; the limit on connections bounds their number.
const Free = 64 << 10

// ErrTooLarge is a message that is over its limit.
var ErrTooLarge = errors.New("the message is too large")

// A Budget is a number of bytes that messages borrow and give back.
type Budget struct {
	bytes  *semaphore.Weighted
	parent *Budget
}

// New makes a budget of size bytes.
func New(size int64) *Budget { return &Budget{bytes: semaphore.NewWeighted(size)} }

// Share makes a budget that may borrow up to size bytes of b.
func (b *Budget) Share(size int64) *Budget {
	return &Budget{bytes: semaphore.NewWeighted(size), parent: b}
}

func (b *Budget) take(ctx context.Context, n int64) error {
	if b == nil {
		return nil
	}
	if err := b.bytes.Acquire(ctx, n); err != nil {
		return err
	}
	err := b.parent.take(ctx, n)
	if err != nil {
		b.bytes.Release(n)
	}
	return err
}

func (b *Budget) give(n int64) {
	for ; b != nil; b = b.parent {
		b.bytes.Release(n)
	}
}

// Read reads one message of at most limit bytes, which the budget must have
// room for. size is its length, or negative if that is unknown. A large message
// waits, unread, until all that it may need can be borrowed at once: readers that
// borrowed as they went could each hold half. Call release, as often as is
// convenient, when the data is no longer used.
func (b *Budget) Read(ctx context.Context, r io.Reader, size, limit int64) (data []byte, release func(), err error) {
	if size > limit {
		return nil, nil, ErrTooLarge
	}
	if size >= 0 {
		limit = size
	}
	if size > Free/4 && size < Free { // large enough to be worth recycling
		data, err = fill(bufferFor(size+1), r, limit)
		return data, func() {}, err
	}
	if size <= Free {
		data, err = fill(make([]byte, 0, max(size+1, 512)), r, min(limit, Free))
		if !errors.Is(err, ErrTooLarge) || limit <= Free {
			return data, func() {}, err
		}
	}
	if err := b.take(ctx, limit); err != nil {
		return nil, nil, err
	}
	if size > Free {
		data = bufferFor(size + 1)
	}
	data, err = fill(data, r, limit)
	if err != nil {
		b.give(limit)
		return nil, nil, err
	}
	held := min(int64(cap(data)), limit)
	b.give(limit - held)
	return data, sync.OnceFunc(func() { b.give(held) }), nil
}

// spare has a pool for each multiple of Free, up to the size of a long conversation.
var spare [16]sync.Pool

// bufferFor returns an empty buffer with room for size bytes, and for less than Free more.
func bufferFor(size int64) []byte {
	class := (size - 1) / Free
	if class >= int64(len(spare)) {
		return make([]byte, 0, size)
	}
	if buffer, ok := spare[class].Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return make([]byte, 0, (class+1)*Free)
}

// Recycle lets a later message use the memory of one that [Budget.Read] returned.
// Nothing may look at data again, as another peer's bytes may then be in it.
func Recycle(data []byte) {
	class := cap(data)/Free - 1
	if cap(data)%Free == 0 && class >= 0 && class < len(spare) {
		spare[class].Put(&data)
	}
}

// fill appends r to data, and stops one byte past limit. It grows in large steps, which leave little garbage.
func fill(data []byte, r io.Reader, limit int64) ([]byte, error) {
	for {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, min(4*int64(cap(data)), limit)+1), data...)
		}
		n, err := r.Read(data[len(data):min(int64(cap(data)), limit+1)])
		data = data[:len(data)+n]
		switch {
		case int64(len(data)) > limit:
			return data, ErrTooLarge
		case errors.Is(err, io.EOF):
			return data, nil
		case err != nil:
			return nil, err
		}
	}
}
