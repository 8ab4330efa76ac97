package gateway

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A recording is a server's reply as it was sent. The SDK decodes numbers to
// float64, which would silently change a 64-bit id on its way to the skill.
type recording struct {
	atomic.Pointer[jsonrpc.Response]
}

// recordingKey holds the *recording that a call's reply goes to.
type recordingKey struct{}

func (r *recording) structuredContent() json.RawMessage {
	var fields map[string]json.RawMessage
	if reply := r.Load(); reply == nil || json.Unmarshal(reply.Result, &fields) != nil {
		return nil
	}
	return fields["structuredContent"]
}

type recordingTransport struct{ mcp.Transport }

func (t recordingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	c, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &recordingConn{Connection: c}, nil
}

type recordingConn struct {
	mcp.Connection
	awaited sync.Map // by jsonrpc.ID, a *recording
}

func (c *recordingConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
		if r, ok := ctx.Value(recordingKey{}).(*recording); ok {
			c.awaited.Store(req.ID, r)
			context.AfterFunc(ctx, func() { c.awaited.Delete(req.ID) })
		}
	}
	return c.Connection.Write(ctx, msg)
}

func (c *recordingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	if reply, ok := msg.(*jsonrpc.Response); ok {
		if r, ok := c.awaited.LoadAndDelete(reply.ID); ok {
			r.(*recording).Store(reply)
		}
	}
	return msg, err
}
