// Package lend lets a skill use the user's logins without holding them: for the project's
// remotes, for signing, for GitHub and for registries of packages. The host asks the
// user's own programs, which take no option or setting from the skill or the project.
package lend

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/launch/toolchain"
	"github.com/skillhold/skillhold/internal/launch/usergit"
	"github.com/skillhold/skillhold/internal/point/egress"
	"github.com/skillhold/skillhold/internal/read/login"
	"github.com/skillhold/skillhold/registry"
)

// Lender lends for one grant.
type Lender struct {
	Grant *enforce.Grant
	User  toolchain.Unconfined
	// Settings reads the user's own for git.
	Settings func() (usergit.Settings, error)
	// Scratch makes a folder that no skill can reach, for the caller to remove.
	Scratch func() (string, error)
	// Reserved lists the capabilities that the profile serves itself.
	Reserved []string
	// Suggests has a denial name the loan that would do, where that is not granted.
	Suggests bool
}

// Lent is what one command borrows. The zero value is nothing.
type Lent struct {
	Loans []egress.Loan
	// Granted is false if all of it only names denials.
	Granted bool
	Env     map[string]string
	// Files has settings, each by the variable that is to name its file.
	Files map[string]string
	// Instead is as in [egress.ProxyConfig].
	Instead func(hostport string, client http.Header) string
	// Desk answers git's helpers.
	Desk func(*slog.Logger) http.Handler

	user           toolchain.User
	authorityFiles []string
}

// Authorities returns the certificates of those that the user trusts.
func (l *Lent) Authorities() string { return l.user.Bundle(l.authorityFiles...) }

// OwnAuthorities are for the host's connections, and lack those that the skill or the project could add to.
func (l *Lent) OwnAuthorities() string {
	return l.user.Bundle(slices.DeleteFunc(slices.Clone(l.authorityFiles), l.user.IsTheirs)...)
}

// Holds reports whether a capability is one of this package's.
func Holds(kind, selector string) bool {
	isGitHub := kind == kinds.Credential && (selector == gitHubRead || selector == gitHubAll)
	return isGitHub || slices.Contains([]string{kinds.Fetch, kinds.Push, kinds.Sign, kinds.Packages}, kind)
}

// Accept makes the refusals that need no program to be run, so that they come at load.
func (l Lender) Accept(ctx context.Context, r registry.Request) error {
	if l.User.Home == "" {
		return errors.New("it lends the user's own login, and the host's environment names no HOME")
	}
	program := "git"
	switch r.Kind {
	case kinds.Credential:
		program = "gh"
	case kinds.Packages:
		if tools[r.Selector] == nil {
			return fmt.Errorf("there is no such tool: use one of %s", strings.Join(toolNames(), ", "))
		}
		if err := l.User.CheckSettings(r.Selector); err != nil {
			return err
		}
		program = programOf(r.Selector)
	case kinds.Fetch, kinds.Push:
		if err := l.acceptRemotes(r); err != nil {
			return err
		}
	}
	_, err := l.User.Command(ctx, program)
	return err
}

// Open asks the user's tools where their servers are. Each login is fetched when it is first needed.
func (l Lender) Open(ctx context.Context) (*Lent, error) {
	lent := &Lent{Env: map[string]string{}, Files: map[string]string{}, user: l.User.Whole}
	lent.Granted = slices.ContainsFunc(l.Grant.Capabilities(), func(c enforce.Capability) bool {
		return c.Status == enforce.Granted && Holds(c.Kind, c.Selector) && !slices.Contains(l.Reserved, c.String())
	})
	if !lent.Granted && !l.Suggests {
		return lent, nil
	}
	for _, variable := range toolchain.BundleVariables {
		lent.authorityFiles = append(lent.authorityFiles, l.User.Whole.Place("$"+variable))
	}
	if l.Suggests {
		lent.Instead = func(dest string, client http.Header) string { return l.instead(lent.Loans, dest, client) }
	}
	l.addGitHub(lent)
	return lent, errors.Join(l.addGit(lent), l.addPackages(ctx, lent))
}

func (l Lender) instead(loans []egress.Loan, dest string, client http.Header) string {
	asker := toolOf(client)
	loans = slices.DeleteFunc(slices.Clone(loans), func(loan egress.Loan) bool {
		server, _ := loan.Destination()
		return server != dest
	})
	// gh and git-lfs ask for a tunnel as go does. A granted loan opens the tunnel, and in there each gives its own name.
	isInDoubt := asker == "go" && !slices.ContainsFunc(loans, func(loan egress.Loan) bool { return loan.Granted })
	for _, loan := range loans {
		if isInDoubt && strings.HasPrefix(loan.Capability, "git:") && l.usesLFS() {
			return loan.Capability // the loans for fetching come first, and an LFS push needs one too
		}
	}
	kind, selector := kinds.Packages, ""
	served := l.User.ToolsOf(dest)
	isLent := func(tool string) bool { return l.Grant.Allows(kinds.Packages, tool) }
	isGh := isInDoubt || strings.HasPrefix(asker, "GitHub CLI")
	switch {
	case slices.Contains(served, asker) && !isLent(asker):
		selector = asker
	case isGh && strings.TrimSuffix(dest, ":443") == l.gitHubAPI().Host && !l.Grant.Allows(kinds.Credential, gitHubAll):
		kind, selector = kinds.Credential, gitHubRead
	case len(served) > 0 && !slices.ContainsFunc(served, isLent):
		selector = served[0]
	}
	if selector == "" || l.Grant.Allows(kind, selector) {
		return ""
	}
	return kind + ":" + selector
}

// toolOf names a client as packages:fetch would, if it can.
func toolOf(client http.Header) string {
	product, _, _ := strings.Cut(client.Get("User-Agent"), "/")
	switch {
	case len(client) == 0: // Python alone asks for a tunnel with no header
		return "pip"
	case product == "Go-http-client":
		return "go"
	}
	return product
}

// remembered keeps a login for a short while. In a long conversation a token expires, or the user logs in.
func remembered[Login any](ask func(context.Context) (Login, error)) func(context.Context) (Login, error) {
	var mu sync.Mutex
	var known Login
	var asked time.Time
	return func(ctx context.Context) (_ Login, err error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(asked) > 10*time.Second {
			if known, err = ask(ctx); err == nil {
				asked = time.Now()
			}
		}
		return known, err
	}
}

func fixed(header http.Header) func(context.Context) (http.Header, error) {
	return func(context.Context) (http.Header, error) { return header, nil }
}

func authorization(value string) http.Header { return http.Header{"Authorization": {value}} }

func basic(user *url.Userinfo) http.Header {
	if user == nil {
		return nil
	}
	password, _ := user.Password()
	return authorization("Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
}

// usualLogin is the one in a URL, or else in the user's .netrc.
func (l Lender) usualLogin(address *url.URL) http.Header {
	if address.User != nil {
		return basic(address.User)
	}
	netrc := toolchain.ReadSettings(l.User.First("$NETRC", "~/.netrc"))
	return basic(login.FromNetrc(string(netrc), address.Hostname()))
}

// parseWeb returns nil for what is no HTTP or HTTPS address.
func parseWeb(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil
	}
	return address
}

func serverOf(address *url.URL) *url.URL { return &url.URL{Scheme: address.Scheme, Host: address.Host} }

// below returns what follows an address's own path in a request's.
func below(address *url.URL, r egress.Request) (rest string, ok bool) {
	start := strings.FieldsFunc(address.Path, func(c rune) bool { return c == '/' })
	if len(r.Path) < len(start) || !slices.Equal(r.Path[:len(start)], start) {
		return "", false
	}
	// A slash inside a segment stays told apart from one between two.
	var segments []string
	for _, segment := range r.Path[len(start):] {
		segments = append(segments, strings.ReplaceAll(segment, "/", "%2f"))
	}
	return strings.Join(segments, "/"), true
}

func reads(r egress.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }
