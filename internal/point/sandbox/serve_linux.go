//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxThreads = 4
	// Go interrupts a goroutine that has run for 10 ms, and then watches all threads
	// closely, which costs a tenth of a busy supervisor's time. So each yields before that.
	stint = 8 * time.Millisecond
)

// A server is a thread that answers calls.
type server struct {
	*listener
	*queue
	answering *errgroup.Group // the calls that are answered out of turn
	seat      seat
	kept      keptFiles
	yielded   time.Time
}

// serve replies to calls until the queue is withdrawn or, from Linux 6.11, the last process has ended.
// The kernel wakes all threads that wait for a call, so one works alone unless the queue is crowded.
func (l *listener) serve(q *queue) {
	defer q.join()()
	ctx, cancel := context.WithCancel(context.Background())
	s := server{listener: l, queue: q, answering: &errgroup.Group{}, seat: newSeat()}
	s.answering.SetLimit(maxAnswering)
	threads := min(runtime.GOMAXPROCS(0), s.seat.allowed.Count(), maxThreads)
	for s.serveAlone(ctx, func() bool { return threads > 1 && s.isCrowded() }) {
		s.serveTogether(ctx, threads)
	}
	s.kept.close()
	cancel()
	_ = s.answering.Wait()
}

// serveAlone returns true when it needs help, and false once no call will come any more.
// It stays on the processor of a caller that calls again and again, and otherwise runs wherever it is woken.
func (s *server) serveAlone(ctx context.Context, needsHelp func() bool) bool {
	s.wakeInPlace(true)
	defer s.seat.leave()
	for !needsHelp() {
		c := s.next()
		if c == nil {
			return false
		}
		if isAgain := s.count(c); isAgain {
			s.seat.stay()
		} else {
			s.seat.leave()
		}
		if hasYielded := s.answer(ctx, c); hasYielded {
			s.seat.leave() // other work may have come to this processor
		}
	}
	return true
}

// serveTogether returns when the queue is no longer crowded. Each thread finds that out with its next call.
func (s *server) serveTogether(ctx context.Context, threads int) {
	// With fewer threads than processors, a call could wait for a bound one while its
	// own processor is idle, and callers that are woken in place would gather on a few.
	isOnEach := threads == s.seat.allowed.Count()
	s.wakeInPlace(isOnEach)
	work := func(s *server, n int) {
		if isOnEach {
			defer s.seat.attend(n)()
		}
		defer s.endCrowding() // so that the others leave too
		for s.isCrowded() {
			c := s.next()
			if c == nil {
				return
			}
			s.count(c)
			s.answer(ctx, c)
		}
	}
	var others sync.WaitGroup
	for n := 1; n < threads; n++ {
		other := server{listener: s.listener, queue: s.queue, answering: s.answering, seat: s.seat}
		others.Go(func() {
			defer other.kept.close()
			_ = unprivileged(func() { // one that could not start has taken no call
				defer other.join()()
				work(&other, n)
			})
		})
	}
	work(s, 0)
	others.Wait()
}

// answer reports whether the thread has then given way to others.
func (s *server) answer(ctx context.Context, c *call) (hasYielded bool) {
	c.seat, c.kept = &s.seat, &s.kept
	s.dispatch(ctx, c, s.answering)
	if time.Since(s.yielded) < stint {
		return false
	}
	runtime.Gosched()
	s.yielded = time.Now()
	return true
}

// oneAtATime keeps the promise of [Spec.Watch].
func oneAtATime(watch func(Attempt)) func(Attempt) {
	if watch == nil {
		return nil
	}
	var mu sync.Mutex
	return func(a Attempt) {
		mu.Lock()
		defer mu.Unlock()
		watch(a)
	}
}
