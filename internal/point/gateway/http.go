package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillhold/skillhold/internal/point/audit"
)

const sessionHeader = "Mcp-Session-Id"

// wantedKey holds a context that ends when the skill no longer wants a call's
// result. The SDK passes a request's values to a handler, but not its end.
type wantedKey struct{}

// ServeHTTP lets through the methods that calling tools takes, and no others.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		// Not logged: clients routinely try GET for a stream, and DELETE on leaving.
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "skillhold: the gateway takes only POST", http.StatusMethodNotAllowed)
		return
	}
	req, status, err := readRequest(w, r)
	if err != nil {
		g.record(r.Context(), audit.Denied, "", r.Method, err.Error())
		writeError(w, status, jsonrpc.ID{}, refusal(jsonrpc.CodeInvalidRequest, err.Error()))
		return
	}

	var params struct {
		RequestID json.RawMessage `json:"requestId"`
		Meta      struct {
			ProgressToken *json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(req.Params, &params) // these grant nothing, and the SDK reports bad ones

	client := r.Header.Get(sessionHeader)
	switch req.Method {
	case "initialize":
		// Only to tell apart the request ids of one skill's several clients.
		w.Header().Set(sessionHeader, rand.Text())
	case "server/discover", "notifications/initialized", "ping", "notifications/progress", "tools/list":
	case "notifications/cancelled":
		g.running.cancel(client, params.RequestID)
	case "tools/call":
		wanted, done := g.running.begin(r.Context(), client, req.ID)
		defer done()
		r = r.WithContext(context.WithValue(r.Context(), wantedKey{}, wanted))
	default:
		g.refuseMethod(w, r, req)
		return
	}

	if params.Meta.ProgressToken != nil {
		g.streaming.ServeHTTP(w, r)
		return
	}
	r.Header.Set("Accept", "*/*") // the reply is plain JSON, so a script need not promise to read events
	g.plain.ServeHTTP(w, r)
}

// readRequest decodes the one message of r, and leaves the body there to be read again.
func readRequest(w http.ResponseWriter, r *http.Request) (*jsonrpc.Request, int, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the request's body is over %d bytes", tooLarge.Limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, http.StatusRequestTimeout, errors.New("the request's body stopped arriving")
	case err != nil:
		return nil, http.StatusBadRequest, errors.New("the request's body is malformed or cut short")
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	// The decoder's own error is left out: it quotes the body.
	msg, err := jsonrpc.DecodeMessage(body)
	req, ok := msg.(*jsonrpc.Request)
	if err != nil || !ok || !json.Valid(body) {
		return nil, http.StatusBadRequest, errors.New("the body must be one JSON-RPC 2.0 request or notification, not in a batch")
	}
	return req, http.StatusOK, nil
}

func (g *Gateway) refuseMethod(w http.ResponseWriter, r *http.Request, req *jsonrpc.Request) {
	reason := fmt.Sprintf("no capability covers the method %q: the gateway serves only tools", audit.Clip(req.Method))
	g.record(r.Context(), audit.Denied, "", req.Method, reason)
	status := http.StatusOK // an HTTP error would make some clients drop their connection
	if !req.IsCall() {
		status = http.StatusBadRequest
	}
	writeError(w, status, req.ID, refusal(jsonrpc.CodeMethodNotFound, reason))
}

func writeError(w http.ResponseWriter, status int, id jsonrpc.ID, refused *jsonrpc.Error) {
	body, err := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: refused})
	if err != nil {
		http.Error(w, refused.Message, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
