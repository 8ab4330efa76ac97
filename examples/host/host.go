package main

import (
	"context"
	"os"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/conversation"
)

// converse is the whole host. It lets a model work on a project, with the skills in a folder.
func converse(ctx context.Context, model Model, project, skills string) error {
	profile, err := enforce.Builtin("workspace")
	if err != nil {
		return err
	}
	c, err := conversation.New(ctx, conversation.Config{
		Profile: profile, Project: project, Skills: []string{skills}, LookupEnv: os.LookupEnv, Ask: model.AskUser,
	})
	if err != nil {
		return err
	}
	tools := map[string]conversation.Tool{}
	for _, tool := range c.Tools() {
		tools[tool.Name] = tool
	}
	for call := range model.Calls(tools) {
		text, err := tools[call.Tool].Call(ctx, call.Arguments)
		model.Tell(text, err != nil)
	}
	return c.Close()
}
