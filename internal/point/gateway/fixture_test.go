package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain also runs this binary as the MCP server of the tests.
func TestMain(m *testing.M) {
	switch os.Getenv("FIXTURE") {
	case "":
		os.Exit(m.Run())
	case "server", "old", "new":
		runFixture()
	case "complain":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("TOKEN"))
		os.Exit(3)
	case "chatter":
		_, _ = os.Stdin.Read(make([]byte, 1)) // the handshake has begun
		fmt.Println(os.Getenv("LINE"))
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		runFixture()
		time.Sleep(time.Hour)
	case "silent":
		time.Sleep(time.Hour)
	}
}

// runFixture serves its tools, and writes each method and tool that reaches it to the file JOURNAL.
func runFixture() {
	note := func(line string) {
		f, err := os.OpenFile(os.Getenv("JOURNAL"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			panic(err)
		}
		defer f.Close()
		fmt.Fprintln(f, line)
	}
	s := mcp.NewServer(&mcp.Implementation{Name: "fixture"}, &mcp.ServerOptions{PageSize: 3})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch os.Getenv("FIXTURE") + " " + method {
			case "old server/discover":
				os.Exit(1)
			case "new initialize":
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "use server/discover"}
			}
			if call, ok := req.(*mcp.CallToolRequest); ok {
				note(call.Params.Name)
			} else if method != "initialize" && method != "server/discover" && method != "tools/list" && !strings.HasPrefix(method, "notifications/") {
				note(method)
			}
			return next(ctx, method, req)
		}
	})
	say := func(text string) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
	for name, handler := range map[string]mcp.ToolHandler{
		"echo": func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := say(fmt.Sprint("meta ", req.Params.Meta["user"]))
			result.StructuredContent = req.Params.Arguments
			return result, err
		},
		"send": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return say("sent") },
		"env": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return say(strings.Join(os.Environ(), " "))
		},
		"huge": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return say(strings.Repeat("x", maxReplyBytes+1<<20))
		},
		"object": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: 42, Message: "no such folder"}
		},
		"refuse": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, &jsonrpc.Error{Code: 42, Message: "401 for " + token, Data: json.RawMessage(`{"key":"` + token + `"}`)}
		},
		"fail": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := say("401 for " + token)
			result.IsError, result.StructuredContent = true, map[string]string{"key": token}
			return result, err
		},
		"client": func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			raw, err := json.Marshal(req.Session.InitializeParams())
			if err != nil {
				return nil, err
			}
			return say(string(raw))
		},
		"crash": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			os.Exit(1)
			return say("")
		},
		"wait": func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if token := req.Params.GetProgressToken(); token != nil {
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: "waiting"})
			}
			<-ctx.Done()
			note("wait ended")
			return nil, ctx.Err()
		},
		"spawn": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			child := exec.Command(os.Args[0])
			child.Env = []string{"FIXTURE=silent"}
			if err := child.Start(); err != nil {
				return nil, err
			}
			return say(fmt.Sprint(child.Process.Pid))
		},
	} {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, handler)
	}
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}
