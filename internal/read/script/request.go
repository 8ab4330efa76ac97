package script

import (
	"slices"
	"strings"
)

// fetch follows a call that surely makes a request.
func (c *code) fetch(line int, url value) {
	if first := url.first(); first.form == list {
		url, _ = first.field("url")
	}
	if !url.isURL() && strings.HasPrefix(url.first().text, "/") {
		return // below an address that was given earlier
	}
	c.computedRequest = c.computedRequest || !url.isURL()
	c.url(line, url)
}

// request follows a call of an unknown function, which makes a request if its
// name says so and it is given a URL.
func (c *code) request(line int, name string, args value) {
	if c.muted {
		return
	}
	if base, ok := args.option("base_url", "baseURL", "baseUrl", "api_base", "endpoint_url", "prefixUrl"); ok {
		c.knownURLs(line, base)
	}
	for _, arg := range args.items[:min(len(args.items), 2)] {
		if arg.isURL() && (arg.key == "" || arg.key == "url") && isRequestName(name) {
			c.knownURLs(line, arg)
		}
	}
}

func isRequestName(name string) bool {
	name = strings.ToLower(name)
	return isOneOf(name, "get post put patch delete head goto stream connect create_connection read_csv read_json read_html sparqlwrapper") ||
		slices.ContainsFunc([]string{"request", "fetch", "download", "upload", "http", "socket", "client"}, func(word string) bool { return strings.Contains(name, word) })
}

func (c *code) knownURLs(line int, v value) {
	for _, option := range v.options() {
		if option.isURL() {
			c.url(line, option)
		}
	}
}

// noteAddress keeps a URL whose name says that it is one to call.
func (c *code) noteAddress(line int, name string, v value) {
	if c.muted || name == "" || !v.isURL() {
		return
	}
	name = strings.ToLower(name)
	if strings.Contains(name, "namespace") || strings.Contains(name, "schema") || strings.HasSuffix(name, "ns") {
		return
	}
	if name == "default" || strings.Contains(name, "endpoint") || strings.Contains(name, "api") || strings.Contains(name, "base") {
		c.addresses = append(c.addresses, placed{v, line})
	}
}

// connect follows a connection to a host and a port.
func (c *code) connect(line int, host, port value, usual int) {
	for _, option := range host.options() {
		address := option.asText()
		if port.form == number || usual == 0 {
			address += ":" + port.first().asText()
		}
		c.host(line, address[:min(len(address), maxName)], usual)
	}
}
