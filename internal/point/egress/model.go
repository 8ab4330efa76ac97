package egress

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/internal/read/modelcall"
)

// ModelConfig says what a request to the Anthropic or OpenAI API may ask the service to do.
type ModelConfig struct {
	// API is "anthropic", "openai" or "other". When it is empty, the URL and the routes decide.
	API string
	// Models and HostedTools list names, in which a final * stands for any ending. Nil Models allows all.
	Models, HostedTools []string
	// Check is a [ProxyConfig]'s, for the hosts that the service is asked to contact. Nil denies everything.
	Check func(hostport string) error
}

const otherAPI = "other"

type modelCheck struct {
	ModelConfig
	capability, basePath string
	always               bool // every request is read, and not only those to a model's route
}

func newModelCheck(cfg UpstreamConfig, base *url.URL, routes []route) (modelCheck, error) {
	m := modelCheck{ModelConfig: cfg.Model, capability: cfg.Capability, basePath: base.Path}
	switch m.API {
	case "anthropic", "openai":
		m.always = true
	case "":
		host := strings.ToLower(base.Hostname())
		m.always = host == "api.anthropic.com" || host == "api.openai.com" || slices.ContainsFunc(routes, m.leadsToModel)
	case otherAPI:
	default:
		return m, fmt.Errorf("its api is %q: write anthropic, openai or other", m.API)
	}
	if !m.always && (m.Models != nil || m.HostedTools != nil) {
		return m, errors.New("it lists models or hosted_tools, but its requests are not read: set api to anthropic or openai, or remove the list")
	}
	if m.Check == nil {
		m.Check = lacksConnect
	}
	return m, nil
}

// modelRoutes are the ends of the paths at which a model answers.
func modelRoutes() []string {
	return []string{"messages", "messages/count_tokens", "messages/batches", "chat/completions", "completions",
		"responses", "responses/compact", "responses/input_tokens", "embeddings"}
}

func (m modelCheck) servesModel() bool { return strings.HasPrefix(m.capability, kinds.Model) }

// isModelPath takes a path below the upstream's URL. Other services have their own /messages, so theirs must be under /v1.
func (m modelCheck) isModelPath(below string) bool {
	whole := strings.ToLower(path.Join("/", m.basePath, below))
	return slices.ContainsFunc(modelRoutes(), func(end string) bool {
		before, ok := strings.CutSuffix(whole, end)
		return ok && (strings.HasSuffix(before, "/v1/") || (strings.HasSuffix(before, "/") && (m.servesModel() || end == "chat/completions")))
	})
}

// leadsToModel counts a route with a final * only for llm:invoke: POST /v1/* suits any service.
func (m modelCheck) leadsToModel(r route) bool {
	spelt := strings.Join(r.segments, "/")
	return r.method == http.MethodPost && (m.isModelPath(spelt) || (m.servesModel() && (spelt == "*" || spelt == "v1/*")))
}

func (m modelCheck) reads(below string) bool {
	return m.always || (m.API != otherAPI && m.isModelPath(below))
}

// A refusal is a use that the skill may not make. missing is the capability that would allow it, if one would.
type refusal struct{ reason, missing string }

func (r *refusal) Error() string { return r.reason }

// check reads a body, and leaves r with a Content-Type under which the service reads it the same way.
func (m modelCheck) check(r *http.Request, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	for name, values := range r.Header {
		if fold(name) == "Content-Encoding" && !slices.Equal(values, []string{"identity"}) {
			return errors.New("the request's body cannot be checked: send it without Content-Encoding")
		}
		if fold(name) == "Content-Type" && name != "Content-Type" {
			delete(r.Header, name)
		}
	}
	named := false
	allow := func(use modelcall.Use) error {
		named = named || use.Kind == modelcall.Model
		return m.allow(use)
	}
	toModel := m.isModelPath(r.URL.Path)
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a bad one is replaced
	var err error
	switch {
	case !strings.EqualFold(cmp.Or(params["charset"], "utf-8"), "utf-8"):
		return errors.New("the request's body cannot be checked: send it in UTF-8")
	case media == "multipart/form-data" && !toModel:
		r.Header.Set("Content-Type", mime.FormatMediaType(media, map[string]string{"boundary": params["boundary"]}))
		err = modelcall.ReadForm(body, params["boundary"], allow)
	default:
		r.Header.Set("Content-Type", "application/json")
		err = modelcall.Read(body, allow)
	}
	if err == nil && toModel && m.Models != nil && !named {
		return &refusal{reason: fmt.Sprintf("the request names no model; those of %s are %s", m.capability, strings.Join(m.Models, ", "))}
	}
	return err
}

func (m modelCheck) allow(use modelcall.Use) error {
	switch {
	case use.Kind == modelcall.URL:
		return m.allowURL(use.Value)
	case use.Kind == modelcall.Domain:
		return m.allowDomains(use.Value)
	case use.Kind == modelcall.Model && (m.Models == nil || listed(m.Models, use.Value)):
		return nil
	case use.Kind == modelcall.Model:
		return &refusal{reason: fmt.Sprintf("%s does not cover the model %q; its models are %s", m.capability, audit.Clip(use.Value), strings.Join(m.Models, ", "))}
	case listed(m.HostedTools, use.Value):
		return nil
	case len(use.Within) > 0:
		return m.allowDomains(use.Within...)
	}
	return &refusal{reason: fmt.Sprintf("%s does not cover the hosted tool %q, which could reach beyond the grant; the profile can list it under hosted_tools",
		m.capability, audit.Clip(use.Value))}
}

func listed(names []string, name string) bool {
	return slices.ContainsFunc(names, func(entry string) bool {
		stem, open := strings.CutSuffix(entry, "*")
		return entry == name || (open && strings.HasPrefix(name, stem))
	})
}

// allowURL takes only a spelling in which every parser finds the same host.
func (m modelCheck) allowURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.User != nil || !plainHost(u.Host) {
		return &refusal{reason: "the request gives the model's service an address that is not a plain http:// or https:// URL, nor data:"}
	}
	dest, err := hostPort(u)
	if err != nil {
		return &refusal{reason: "the request gives the model's service a " + err.Error()}
	}
	return m.allowHost(dest, dest)
}

func plainHost(host string) bool {
	return host != "" && strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") == ""
}

// allowDomains needs the grant of every name below each domain too, since the service allows those.
func (m modelCheck) allowDomains(domains ...string) error {
	for _, domain := range domains {
		if err := m.allowURL("https://" + domain); err != nil {
			return err
		}
		name, _, _ := strings.Cut(strings.ToLower(domain), "/")
		// Only a grant of *.NAME covers a name that nobody could foresee.
		if err := m.allowHost(strings.ToLower(rand.Text())+"."+name+":443", "*."+name); err != nil {
			return err
		}
	}
	return nil
}

func (m modelCheck) allowHost(dest, shown string) error {
	if m.Check(dest) == nil {
		return nil
	}
	missing := kinds.Connect + ":" + audit.Clip(shown)
	return &refusal{missing: missing, reason: "the request would have the model's service contact another host, and the skill lacks " + missing}
}
