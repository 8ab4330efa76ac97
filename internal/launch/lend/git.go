package lend

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/launch/usergit"
	"github.com/skillhold/skillhold/internal/point/egress"
	"github.com/skillhold/skillhold/internal/read/gitplace"
	"github.com/skillhold/skillhold/internal/read/login"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// A use is fetching from one address, or pushing to it.
type use struct {
	capability string
	granted    bool
	// service is git's name for it, and address is after the user's own rewriting.
	service, address string
}

var services = map[string]string{kinds.Fetch: "git-upload-pack", kinds.Push: "git-receive-pack"}

func (l Lender) acceptRemotes(r registry.Request) error {
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	for _, resource := range r.Resources {
		address := settings.Rewritten(resource.String(), r.Kind == kinds.Push)
		if _, isSSH := parseSSH(address); !isSSH && parseWeb(address) == nil && resource.Form() == selector.Closed { // the rule refuses the rest
			return fmt.Errorf("%q is reached by neither HTTP nor ssh; for a folder, grant filesystem:read or filesystem:write", resource)
		}
	}
	return nil
}

// uses lists those of the project's remotes. What is granted is the address that was found
// at the load: a remote that has been given another since is not granted.
func (l Lender) uses(remotes []gitplace.Remote, settings usergit.Settings) (all []use) {
	for _, kind := range []string{kinds.Fetch, kinds.Push} {
		for _, remote := range remotes {
			for _, address := range remote.Addresses(kind == kinds.Push) {
				shown := login.WithoutUsers(address)
				if !isSameServer(address, shown) {
					continue
				}
				// A login is not approved, so it must not pick a rule: https://one.example@other.example starts like another server's address.
				if address == shown {
					address = settings.Rewritten(address, kind == kinds.Push)
				}
				all = append(all, use{capability: kind + ":" + remote.Name, granted: l.grants(kind, shown), service: services[kind], address: address})
			}
		}
	}
	return all
}

// isSameServer is false where what looks like a login is none, as in https://one.example#@other.example.
func isSameServer(address, shown string) bool {
	asParsed, asShown := parseWeb(address), parseWeb(shown)
	return address == shown || asParsed != nil && asShown != nil && public(asParsed) == public(asShown)
}

func (l Lender) grants(kind, address string) bool {
	return slices.ContainsFunc(l.Grant.Capabilities(), func(c enforce.Capability) bool {
		for _, resource := range c.Resources {
			if c.Status == enforce.Granted && c.Kind == kind && resource.String() == address {
				return true
			}
		}
		return false
	})
}

func (l Lender) borrowsForGit() bool {
	return slices.ContainsFunc(l.Grant.Capabilities(), func(c enforce.Capability) bool { return c.Status == enforce.Granted && services[c.Kind] != "" })
}

func (l Lender) addGit(lent *Lent) error {
	remotes := gitplace.Remotes(l.User.Project)
	var settings usergit.Settings
	if len(remotes) > 0 {
		var err error
		if settings, err = l.Settings(); err != nil && l.borrowsForGit() {
			return err
		}
	}
	uses := l.uses(remotes, settings)
	lent.authorityFiles = append(lent.authorityFiles, settings.Authorities(l.User.Whole)...)
	lent.Desk = func(log *slog.Logger) http.Handler { return &desk{Lender: l, uses: uses, log: log} }
	for i, u := range uses {
		if address, isSSH := parseSSH(u.address); isSSH && u.granted {
			lent.Loans = append(lent.Loans, l.lfsOverSSH(u, lfsPlace(i), address)...)
		}
		address := parseWeb(u.address)
		if address == nil {
			continue
		}
		login := remembered(func(ctx context.Context) (http.Header, error) { return l.gitLogin(ctx, settings, address) })
		lent.Loans = append(lent.Loans, egress.Loan{
			Capability: u.capability, Granted: u.granted, Server: serverOf(address), Login: login,
			Covers: func(r egress.Request) bool { return isService(address, u.service, r) },
		})
		lent.Loans = append(lent.Loans, lfsOverHTTP(u, lfsPlace(i), address, login)...)
	}
	return nil
}

// isService reports whether a request is one of the two of git's smart protocol.
func isService(repository *url.URL, service string, r egress.Request) bool {
	rest, ok := below(repository, r)
	if r.Method == http.MethodGet {
		return ok && rest == "info/refs" && r.Query.Encode() == "service="+service
	}
	return ok && r.Method == http.MethodPost && rest == service && len(r.Query) == 0
}

// gitLogin finds what git would send. With none, a public repository can still be fetched.
func (l Lender) gitLogin(ctx context.Context, settings usergit.Settings, address *url.URL) (http.Header, error) {
	for _, command := range settings.LoginCommands() {
		if err := l.User.CheckCommand(command); err != nil {
			return nil, err
		}
	}
	ask := func(input string, args ...string) string {
		cmd, err := l.User.Command(ctx, "git", args...)
		if err != nil {
			return ""
		}
		cmd.Env = slices.Concat(cmd.Env, asVariables(settings), []string{"GIT_TERMINAL_PROMPT=0"})
		cmd.Stdin = strings.NewReader(input)
		output, _ := cmd.Output() // it fails where there is nothing to find
		return string(output)
	}
	header := http.Header{}
	plain := login.WithoutUsers(address.String())
	if name, value, ok := strings.Cut(ask("", "config", "--get-urlmatch", "http.extraheader", plain), ":"); ok {
		header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if header.Get("Authorization") != "" {
		return header, nil
	}
	found := map[string]string{}
	for line := range strings.Lines(ask("url="+address.String()+"\n\n", "credential", "fill")) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		found[key] = value
	}
	usual := l.usualLogin(address)
	if found["password"] != "" {
		usual = basic(url.UserPassword(found["username"], found["password"]))
	}
	maps.Copy(header, usual)
	return header, ctx.Err()
}

// asVariables gives git the user's settings as they hold in the project, though it runs outside.
func asVariables(settings usergit.Settings) []string {
	settings = slices.DeleteFunc(slices.Clone(settings), func(s usergit.Setting) bool { return strings.HasPrefix(s.Key, "include") })
	return append(settings.Variables(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null")
}
