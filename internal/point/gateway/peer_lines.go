package gateway

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillhold/skillhold/internal/base/budget"
)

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
	case stringOf(method) == "" && answers && isID(id):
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
