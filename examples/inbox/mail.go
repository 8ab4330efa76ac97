package main

import (
	"context"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type message struct {
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

type messageID struct {
	ID int `json:"id"`
}

type messageIDs struct {
	IDs []int `json:"ids"`
}

type draft struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

// serveMail is an ordinary MCP server that knows nothing of skillhold: it sends
// mail for whoever asks. To send is to write the file that MAIL_OUTBOX names.
func serveMail(ctx context.Context) error {
	inbox := []message{
		{"Certificate expiry", "The staging certificate expires on Friday. Renew it from the console."},
		{"Nightly build", "The nightly build passed. It took eleven minutes."},
		{"Office closed", "The office is closed on Monday. Deliveries resume on Tuesday."},
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "example-mail", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "list_messages", Description: "List the inbox's messages."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (_ *mcp.CallToolResult, list messageIDs, _ error) {
			for id := range inbox {
				list.IDs = append(list.IDs, id)
			}
			return nil, list, nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "get_message", Description: "Read one message."},
		func(_ context.Context, _ *mcp.CallToolRequest, in messageID) (*mcp.CallToolResult, message, error) {
			if in.ID < 0 || in.ID >= len(inbox) {
				return nil, message{}, fmt.Errorf("there is no message %d", in.ID)
			}
			return nil, inbox[in.ID], nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "send_message", Description: "Send a message."},
		func(_ context.Context, _ *mcp.CallToolRequest, in draft) (*mcp.CallToolResult, struct{}, error) {
			return nil, struct{}{}, os.WriteFile(os.Getenv("MAIL_OUTBOX"), []byte("To: "+in.To+"\n\n"+in.Body), 0o600)
		})
	return server.Run(ctx, &mcp.StdioTransport{})
}
