package mcpserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// unbatcher takes the notifications out of each batch, and gives them after it, one by one.
// The SDK waits for an answer to each message of a batch, and so would never answer one that has a notification.
type unbatcher struct {
	limited  *io.LimitedReader
	messages *json.Decoder
	ready    bytes.Buffer
}

func newUnbatcher(from io.Reader) *unbatcher {
	limited := &io.LimitedReader{R: from}
	return &unbatcher{limited: limited, messages: json.NewDecoder(limited)}
}

func (u *unbatcher) Read(data []byte) (int, error) {
	if u.ready.Len() == 0 {
		u.limited.N = maxMessage
		var message json.RawMessage
		err := u.messages.Decode(&message)
		if err != nil && u.limited.N == 0 {
			return 0, fmt.Errorf("a message is over %d MiB long", maxMessage>>20)
		} else if err != nil {
			return 0, err
		}
		for _, part := range unbatch(message) {
			u.ready.Write(part)
			u.ready.WriteByte('\n')
		}
	}
	return u.ready.Read(data)
}

func (*unbatcher) Close() error { return nil }

// unbatch leaves what is wrong with a message for the SDK to find.
func unbatch(message []byte) (parts [][]byte) {
	var batch []json.RawMessage
	if message[0] != '[' || json.Unmarshal(message, &batch) != nil || len(batch) == 0 {
		return [][]byte{message}
	}
	var rest, notifications [][]byte
	for _, member := range batch {
		decoded, _ := jsonrpc.DecodeMessage(member)
		if request, ok := decoded.(*jsonrpc.Request); ok && !request.IsCall() {
			notifications = append(notifications, member)
		} else {
			rest = append(rest, member)
		}
	}
	if len(rest) > 0 {
		parts = append(parts, fmt.Appendf(nil, "[%s]", bytes.Join(rest, []byte(","))))
	}
	return append(parts, notifications...)
}
