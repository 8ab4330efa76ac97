package modelcall

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A role is what a value is to the service, by the name that it stands under.
type role uint8

const (
	block   role = iota // anything else: a message, a part of one, a setting
	request             // the body, or one request of a batch
	data                // the client's own, which the service does not act on
	named               // an object whose names are the client's, and whose values are blocks
	record              // an account of where the service has been
	address             // a URL, or an object that has one
	source              // an object whose url is fetched, whatever its type says
	server              // a source that the service talks MCP to
	models
	tool
)

const webSearch = "web_search"

// roleOf knows the fields whose value is simply read on, in some role.
func roleOf(name string) role {
	switch name {
	case "input_schema", "output_schema", "parameters", "schema", "input_examples", "arguments",
		"metadata", "headers", "logit_bias", "tool_choice":
		return data
	case "variables", "configs":
		return named
	case "url_citation", "tabs", "sources", "outputs":
		return record
	case "image_url", "file_url", "audio_url", "video_url":
		return address
	case "source":
		return source
	case "mcp_servers":
		return server
	case "params":
		return request
	case "models", "fallbacks":
		return models
	case "tools":
		return tool
	}
	return block
}

// hostedBy knows the fields of a request that turn on a hosted tool, and gives that tool's name.
func hostedBy(name string) string {
	switch name {
	case "web_search_options", "search_parameters":
		return webSearch
	case "plugins", "data_sources":
		return name
	case "input_file_id": // the requests are in a file that was uploaded unread
		return "batch"
	case "agent", "assistant_id": // its tools are stored at the service
		return "agent"
	}
	return ""
}

// significant has, by their loose spelling, the names that can lead to a use.
var significant = func() map[string]string {
	names := map[string]string{}
	for name := range strings.FieldsSeq(`type url model models fallbacks tools definition environment allowed_domains
		source mcp_servers image_url file_url audio_url video_url server_url file_data file_id connector_id tunnel_id params prompt
		web_search_options search_parameters plugins data_sources input_file_id agent assistant_id`) {
		names[string(loosely(nil, []byte(name)))] = name
	}
	return names
}()

// loosely spells a name as the most lenient decoders see it, to which mcpServers is mcp_servers.
func loosely(to, name []byte) []byte {
	for _, c := range string(name) {
		if c == 0 {
			break
		}
		if c < 'a' || c > 'z' {
			c = unicode.ToLower(unicode.ToUpper(c))
		}
		if c != '_' && c != '-' {
			to = append(to, byte(min(c, unicode.MaxASCII)))
		}
	}
	return to
}

// member reads the value of one of o's members.
func (r *reader) member(o *object, rawName []byte) error {
	switch o.role {
	case data:
		return r.value(data)
	case named:
		return r.value(block)
	}
	var buffer [32]byte
	loose := loosely(buffer[:0], rawName)
	proper, matters := significant[string(loose)]
	if matters && proper != string(rawName) {
		return &AmbiguousError{fmt.Sprintf("a name could be taken for %q", proper)}
	}
	if matters && r.in.PeekKind() != 'n' {
		return r.field(o, proper)
	}
	as := roleOf(string(rawName))
	if bytes.HasSuffix(loose, []byte("url")) && o.role != record {
		as = address
	}
	switch string(rawName) {
	case "name", "function":
		o.named = true
	case "input": // as an object in a block, the arguments of a call
		if o.role == block && r.in.PeekKind() == '{' {
			as = data
		}
	}
	return r.value(as)
}

// field reads a significant member that is not null.
func (r *reader) field(o *object, name string) error {
	isObject := r.in.PeekKind() == '{'
	as := roleOf(name)
	switch name {
	case "type":
		text, err := r.text()
		o.kind = string(text)
		return err
	case "url":
		text, err := r.text()
		if !isInline(text) {
			o.url = string(text)
		}
		return err
	case "model":
		return r.use(Model)
	case "allowed_domains":
		return r.domains(o)
	case "file_data", "file_id": // some services take a URL in place of either, and base64 has no colon
		text, err := r.text()
		if err == nil && !isInline(text) && bytes.Contains(text, []byte(":")) {
			err = r.emit(URL, string(text))
		}
		return err
	case "server_url":
		text, err := r.text()
		o.hasServerURL = true
		if err == nil {
			err = r.emit(URL, string(text))
		}
		return err
	case "connector_id", "tunnel_id":
		o.remote = true
	case "environment":
		if isObject {
			environment, err := r.object(block)
			o.remote = o.remote || environment.kind != "local"
			return err
		}
		o.remote = true
	case "definition":
		if isObject {
			as = tool
		}
	}
	hosted := hostedBy(name)
	if name == "prompt" && isObject {
		hosted = "stored_prompt" // which can have tools
	}
	if hosted != "" && o.role == request {
		if err := r.emit(Tool, hosted); err != nil {
			return err
		}
	}
	return r.value(as)
}

func (r *reader) domains(o *object) error {
	if r.in.PeekKind() != '[' {
		return &AmbiguousError{"allowed_domains is not a list"}
	}
	return r.items(func() error {
		if len(o.domains) == maxDomains {
			return &AmbiguousError{fmt.Sprintf("it lists over %d domains", maxDomains)}
		}
		text, err := r.text()
		o.domains = append(o.domains, string(text))
		return err
	})
}

// finish checks what depends on an object's type.
func (r *reader) finish(o *object) error {
	if o.url != "" && !o.recounts() {
		if err := r.emit(URL, o.url); err != nil {
			return err
		}
	}
	if o.role == tool {
		return r.tool(o)
	}
	if o.role == server && (o.url == "" || o.remote) { // only the service knows where it is
		return r.emit(Tool, "mcp")
	}
	for _, domain := range o.domains { // of a container's network
		if err := r.emit(Domain, domain); err != nil {
			return err
		}
	}
	return nil
}

// recounts reports whether an object's url is only part of the conversation's history.
func (o *object) recounts() bool {
	return o.role == record || (o.role == block && slices.Contains([]string{
		"web_search_result", "web_search_result_location", "web_fetch_result", "url_citation", "open_page", "find_in_page",
		"download_started", "download_completed", "download_failed",
	}, o.kind))
}

func (r *reader) tool(o *object) error {
	use := Use{Kind: Tool, Value: o.kind}
	switch undated(o.kind) {
	case "":
		if o.named {
			return nil
		}
		use.Value = "untyped"
	case "function", "custom", "namespace", "bash", "text_editor", "memory", "wait", "local_shell", "apply_patch",
		"computer", "computer_use_preview", "computer_toolset", "browser_toolset":
		return nil // the client runs these
	case "tool_search", "tool_search_tool_bm25", "tool_search_tool_regex", "tool_reference", "mcp_toolset":
		return nil // these only pick among what the request declares
	case "shell":
		if !o.remote {
			return nil
		}
	case "mcp":
		if o.hasServerURL && !o.remote {
			return nil // its address has been checked
		}
	case "web_fetch":
		use.Within = o.domains
	}
	return r.check(use)
}

// undated drops the version from a type such as bash_20250124.
func undated(kind string) string {
	const date = len("20250124")
	stem := strings.TrimRight(kind, "0123456789")
	if len(kind)-len(stem) == date && len(stem) > 1 && strings.HasSuffix(stem, "_") {
		return stem[:len(stem)-1]
	}
	return kind
}
