package gateway

import (
	"strings"
	"sync"
)

const tailBytes = 1024

// A tail keeps the end of what a server wrote, to show without its secrets.
type tail struct {
	secrets redactor
	mu      sync.Mutex
	text    []byte
}

func (t *tail) Write(p []byte) (int, error) {
	// The margin lets String recognise a secret that begins before the part it shows.
	const keep = tailBytes + pieceBytes
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.secrets.text(string(t.text))
	return strings.TrimSpace(text[max(0, len(text)-tailBytes):])
}
