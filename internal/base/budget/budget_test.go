package budget

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const limit = 4 * Free

// fits reports whether a message of that size is read without waiting for another.
func fits(t *testing.T, b *Budget, size int) bool {
	wait := time.Minute
	if size > Free && !room(b, int64(size)) {
		wait = time.Millisecond
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	_, release, err := b.Read(ctx, strings.NewReader(strings.Repeat("x", size)), int64(size), limit)
	if err == nil {
		release()
	}
	return err == nil
}

func room(b *Budget, n int64) bool {
	for ; b != nil; b = b.parent {
		if !b.bytes.TryAcquire(n) {
			return false
		}
		b.bytes.Release(n)
	}
	return true
}

func TestMessagesOfEverySizeAreReadWholeAndGivenBack(t *testing.T) {
	b := New(limit).Share(limit)
	for _, size := range []int{0, 1, 511, 512, 513, Free - 1, Free, Free + 1, limit, limit + 1} {
		for _, declared := range []int64{int64(size), -1} {
			text := strings.Repeat("x", size)
			data, release, err := b.Read(t.Context(), strings.NewReader(text), declared, limit)
			if size > limit {
				require.ErrorIs(t, err, ErrTooLarge)
			} else {
				require.NoError(t, err)
				assert.Equal(t, text, string(data))
				release()
				release()
			}
			assert.True(t, room(b, limit), "after %d bytes", size)
		}
	}
}

func TestLargeMessagesWaitAndSmallOnesDoNot(t *testing.T) {
	all := New(2 * limit)
	one, two, three := all.Share(limit), all.Share(limit), all.Share(limit)
	hold := func(b *Budget) func() {
		_, release, err := b.Read(t.Context(), strings.NewReader(strings.Repeat("x", limit)), limit, limit)
		require.NoError(t, err)
		return release
	}
	release := hold(one)
	assert.False(t, fits(t, one, Free+1), "its share is spent")
	assert.True(t, fits(t, one, Free))
	assert.True(t, fits(t, three, limit))
	hold(two)
	assert.False(t, fits(t, three, limit), "the whole is spent")
	release()
	assert.True(t, fits(t, three, limit))
}

func TestARecycledBufferHoldsOnlyTheNextMessage(t *testing.T) {
	b := New(limit)
	for i, size := range []int{2*Free - 1, Free + 1, 2 * Free, 2*Free + 1, limit, Free + 1} {
		message := strings.Repeat(string(rune('a'+i)), size)
		data, release, err := b.Read(t.Context(), strings.NewReader(message), int64(size), limit)
		require.NoError(t, err)
		assert.Equal(t, message, string(data))
		assert.LessOrEqual(t, cap(data), size+Free)
		Recycle(data)
		release()
		assert.True(t, room(b, limit))
	}
}
