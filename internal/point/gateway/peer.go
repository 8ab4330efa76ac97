package gateway

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/skillhold/skillhold/internal/base/budget"
)

// A peer is the gateway's end of a server's standard streams. It takes replies and
// progress from the server, and nothing else. The SDK's client will not do here:
// it ends on a stray line, panics on some messages, and decodes whole results.
type peer struct {
	to      io.Writer
	writing chan struct{} // holds a token while a message is being written
	notes   chan []byte   // small messages that nobody waits for
	stray   io.Writer     // takes the lines that are not messages
	ended   context.Context

	mu      sync.Mutex
	lastID  int
	awaited map[string]*awaited
}

// awaited is a request that has no reply yet.
type awaited struct {
	reply    chan reply
	progress chan value
}

// A reply has a result, the server's own error, or why neither could be read. Release it when it is used up.
type reply struct {
	result, refusal value
	err             error
	release         func()
}

var (
	errStopped  = errors.New("has stopped")
	errTooLarge = fmt.Errorf("sent a message of over %d bytes", maxReplyBytes)
	errGarbled  = errors.New("sent a reply that is not valid MCP")
)

// newPeer serves until from ends, or ctx does.
func newPeer(ctx context.Context, from io.Reader, to, stray io.Writer) *peer {
	ended, end := context.WithCancel(ctx)
	p := &peer{to: to, writing: make(chan struct{}, 1), notes: make(chan []byte, 256), stray: stray, ended: ended, awaited: map[string]*awaited{}}
	go func() {
		defer end()
		p.readLines(bufio.NewReaderSize(from, budget.Free))
	}()
	go func() {
		for ended.Err() == nil {
			select {
			case note := <-p.notes:
				_ = p.write(ended, note) // the next request meets the same fault
			case <-ended.Done():
			}
		}
	}()
	return p
}

// A request is what is asked of a server.
type request struct {
	method string
	// params gives the parts of the parameters, for a request with that id.
	params func(id string) [][]byte
	// sent is called once params' parts are no longer used, and progress with each report. Either may be nil.
	sent     func()
	progress func(params value)
}

func (p *peer) ask(ctx context.Context, r request) reply {
	id, waiting := p.await()
	defer p.forget(id, waiting)
	head := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":`, id, r.method)
	err := p.write(ctx, append(append([][]byte{head}, r.params(id)...), []byte("}\n"))...)
	if r.sent != nil {
		r.sent()
	}
	for err == nil {
		select {
		case params := <-waiting.progress:
			if r.progress != nil {
				r.progress(params)
			}
		case got := <-waiting.reply:
			for r.progress != nil && len(waiting.progress) > 0 {
				r.progress(<-waiting.progress)
			}
			return got
		case <-ctx.Done():
			p.note(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id)
			err = ctx.Err()
		case <-p.ended.Done():
			if len(waiting.reply) == 0 { // a server may answer and exit
				err = errStopped
			}
		}
	}
	return reply{err: err, release: func() {}}
}

func (p *peer) await() (id string, _ *awaited) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	id = strconv.Itoa(p.lastID)
	p.awaited[id] = &awaited{reply: make(chan reply, 1), progress: make(chan value, 16)}
	return id, p.awaited[id]
}

// forget also releases a reply that came too late.
func (p *peer) forget(id string, waiting *awaited) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.awaited, id)
	if len(waiting.reply) > 0 {
		(<-waiting.reply).release()
	}
}

func (p *peer) write(ctx context.Context, parts ...[]byte) error {
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	out := bufio.NewWriter(p.to)
	for _, part := range parts {
		_, _ = out.Write(part) // Flush reports it
	}
	if out.Flush() != nil {
		return errStopped
	}
	return nil
}

// note never waits: the reader must go on while the server is not reading.
func (p *peer) note(format string, id string) {
	select {
	case p.notes <- fmt.Appendf(nil, format+"\n", id):
	default:
	}
}
