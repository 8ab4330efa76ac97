// Package conversation puts skills in an agent host. For most uses, call [New], and
// give [Conversation.Tools] to the model:
//
//	profile, err := enforce.Builtin("workspace")
//	c, err := conversation.New(ctx, conversation.Config{Profile: profile, Skills: []string{"skills"}})
//	defer c.Close()
//	for _, tool := range c.Tools() {
//		agent.AddTool(tool.Name, tool.Description, tool.Schema, tool.Call)
//	}
//
// The model lists and loads skills, and works with files, a shell and the web.
// Every call is held to what the active skills are granted together, since a call
// does not say which skill it is for. To keep two skills apart, give them separate
// conversations: two conversations share nothing.
//
// Commands need the Linux sandbox, which is the host's own binary as package
// runner describes. Elsewhere the other tools work, and a skill that needs a
// process is refused by capability name.
//
// docs/hosts.md shows a whole host, and docs/conversations.md lists the tools and
// their limits.
package conversation
