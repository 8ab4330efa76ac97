package script

import (
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
)

// service is an SDK that calls a host of its own and, unless it is given a key,
// reads one from the environment.
type service struct {
	modules   string // in Python and in JavaScript
	host, key string
}

var services = [...]service{
	{"anthropic langchain_anthropic claude_agent_sdk @anthropic-ai/sdk @anthropic-ai/claude-agent-sdk @ai-sdk/anthropic", "api.anthropic.com", "ANTHROPIC_API_KEY"},
	{"openai langchain_openai @ai-sdk/openai", "api.openai.com", "OPENAI_API_KEY"},
	{"google.genai @google/genai", "generativelanguage.googleapis.com", "GEMINI_API_KEY"},
	{"google.generativeai", "generativelanguage.googleapis.com", "GOOGLE_API_KEY"},
	{"@google/generative-ai", "generativelanguage.googleapis.com", ""},
	{"groq groq-sdk", "api.groq.com", "GROQ_API_KEY"},
	{"mistralai @mistralai/mistralai", "api.mistral.ai", ""},
	{"cohere cohere-ai", "api.cohere.com", "CO_API_KEY"},
	{"replicate", "api.replicate.com", "REPLICATE_API_TOKEN"},
	{"elevenlabs @elevenlabs/elevenlabs-js", "api.elevenlabs.io", "ELEVENLABS_API_KEY"},
	{"tavily @tavily/core", "api.tavily.com", "TAVILY_API_KEY"},
	{"github octokit @octokit/rest @octokit/core", "api.github.com", ""},
	{"slack_sdk @slack/web-api", "slack.com", ""},
	{"notion_client @notionhq/client", "api.notion.com", ""},
	{"@linear/sdk", "api.linear.app", ""},
	{"stripe", "api.stripe.com", ""},
	{"Bio.Entrez", "eutils.ncbi.nlm.nih.gov", ""},
}

// serviceOf returns the SDK that a full name belongs to, and the rest of the name.
func serviceOf(name string) (found *service, rest string) {
	for i := range services {
		for modules := services[i].modules; modules != ""; {
			var module string
			module, modules, _ = strings.Cut(modules, " ")
			if rest, ok := strings.CutPrefix(name, module); ok && (rest == "" || rest[0] == '.') {
				return &services[i], rest
			}
		}
	}
	return nil, ""
}

// imported notes an SDK, which is a use at that line unless a call shows more.
func (c *code) imported(line int, module string) {
	s, _ := serviceOf(module)
	if _, known := c.services[s]; s != nil && !known {
		c.services[s] = line
	}
}

func (c *code) serviceCall(line int, name string, args value) {
	if c.muted || len(c.services) == 0 {
		return
	}
	s, rest := serviceOf(name)
	if _, imported := c.services[s]; !imported || strings.Contains(rest, "()") || strings.Contains(rest, ".types.") || strings.HasSuffix(rest, "Error") {
		return
	}
	c.services[s] = 0
	if !strings.Contains(rest, "Azure") && !strings.Contains(rest, "Bedrock") && !strings.Contains(rest, "Vertex") {
		c.serve(line, s, args)
	} else {
		c.unknown(line, computedAddress)
	}
}

func (c *code) serve(line int, s *service, args value) {
	if base, ok := args.option("base_url", "baseURL", "baseUrl"); ok {
		c.fetch(line, base)
	} else {
		c.use(line, kinds.Connect, s.host)
	}
	if _, given := args.option("api_key", "apiKey"); !given && s.key != "" {
		c.use(line, kinds.Env, s.key)
	}
}
