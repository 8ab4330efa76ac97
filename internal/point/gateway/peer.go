package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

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

func (p *peer) readLines(in *bufio.Reader) {
	replies := allReplies.Share(maxReplyBytes)
	for {
		if _, err := in.Peek(1); err != nil {
			return
		}
		line := &lineReader{in: in}
		data, release, err := replies.Read(p.ended, line, -1, maxReplyBytes)
		switch {
		case errors.Is(err, budget.ErrTooLarge):
			p.failAll(errTooLarge) // its id is not known
			_, _ = io.Copy(io.Discard, line)
		case err != nil:
			return
		case !p.take(data, release):
			release()
		}
	}
}

// take acts on one line, and reports whether it has handed the line on with its release.
func (p *peer) take(line []byte, release func()) bool {
	// Text that a server printed without a line break comes before its next message.
	start := max(0, bytes.Index(line, []byte(`{"`)))
	if value(line).Kind() == '{' {
		start = 0
	}
	message := value(line[start:])
	oneLine(message)
	var id, method, params value
	got, answers := reply{release: release}, false
	err := each(message, '{', func(name, item value) {
		switch stringOf(name) {
		case "id":
			id = item
		case "method":
			method = item
		case "params":
			params = item
		case "result":
			got.result, answers = item, true
		case "error":
			got.refusal, answers = item, true
		}
	})
	switch {
	case method == nil && answers && isID(id):
		if err != nil {
			got.err = errGarbled
		}
		return p.deliver(id, got)
	case err != nil || method == nil || start > 0:
		_, _ = fmt.Fprintf(p.stray, "%s\n", line[max(0, len(line)-2*tailBytes):])
	case stringOf(method) == "notifications/progress":
		p.report(params)
	case stringOf(method) == "ping" && isID(id):
		p.note(`{"jsonrpc":"2.0","id":%s,"result":{}}`, string(id))
	case isID(id): // roots, sampling, input: a server's reach is set by its command alone
		p.note(`{"jsonrpc":"2.0","id":%s,"error":{"code":`+strconv.Itoa(jsonrpc.CodeMethodNotFound)+`,"message":"the gateway offers a server nothing"}}`, string(id))
	}
	return false
}

// key takes 7 and "7" for the same id, as some servers do.
func key(id value) string { return string(bytes.Trim(id, `"`)) }

func (p *peer) deliver(id value, got reply) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting := p.awaited[key(id)]
	if waiting != nil {
		delete(p.awaited, key(id))
		waiting.reply <- got
	}
	return waiting != nil
}

func (p *peer) failAll(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, waiting := range p.awaited {
		waiting.reply <- reply{err: err, release: func() {}}
	}
	clear(p.awaited)
}

// report passes on progress, whose token is the request's id. A skill that reads slowly misses some.
func (p *peer) report(params value) {
	const maxProgressBytes = 4 << 10
	var token value
	if len(params) > maxProgressBytes || (fields{"progressToken": &token}).from(params) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiting := p.awaited[key(token)]; waiting != nil {
		select {
		case waiting.progress <- params.Clone():
		default:
		}
	}
}

// lineReader reads up to the next line break, and takes that too.
type lineReader struct {
	in    *bufio.Reader
	ended bool
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.ended {
		return 0, io.EOF
	}
	if _, err := r.in.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := r.in.Peek(min(len(p), r.in.Buffered())) // they are there
	text, _, found := bytes.Cut(ready, []byte("\n"))
	n := copy(p, text)
	if r.ended = found; found {
		_, _ = r.in.Discard(1)
	}
	_, _ = r.in.Discard(n)
	return n, nil
}
