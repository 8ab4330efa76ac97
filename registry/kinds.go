package registry

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/spell"
	"github.com/skillhold/skillhold/selector"
)

type kindInfo struct {
	name string
	typ  selector.Type
	// abstract kinds name what no system call shows.
	abstract bool
}

var builtinKinds = [...]kindInfo{
	{kinds.Read, selector.Path, false},
	{kinds.Write, selector.Path, false},
	{kinds.Env, selector.Variable, false},
	{kinds.Exec, selector.Program, false},
	{kinds.Connect, selector.Host, false},
	{kinds.Model, selector.OptionalName, true},
	{kinds.Credential, selector.Name, true},
	{kinds.Mail, selector.OptionalName, true},
	{kinds.Tool, selector.Tool, true},
	{kinds.Shell, selector.Command, true},
	{kinds.Introspect, selector.None, false},
	{kinds.Hook, selector.None, false},
}

func builtin(kind string) kindInfo {
	for i := range builtinKinds {
		if builtinKinds[i].name == kind {
			return builtinKinds[i]
		}
	}
	return kindInfo{}
}

// Type returns the selector type of a kind, given in lower case. For a kind
// that the registry does not know, the error suggests the nearest one.
func (r *Registry) Type(kind string) (selector.Type, error) {
	if t := r.typeOf(kind); t != "" {
		return t, nil
	}
	if nearest, likely := spell.Nearest(kind, r.Kinds()); likely {
		return "", fmt.Errorf("the host does not know the kind %q (did you mean %s?)", kind, nearest)
	}
	return "", fmt.Errorf("the host does not know the kind %q", kind)
}

func (r *Registry) typeOf(kind string) selector.Type {
	if t := builtin(kind).typ; t != "" || r == nil {
		return t
	}
	if i, found := r.findOwn(kind); found {
		return r.ownKinds[i].typ
	}
	return ""
}

func (r *Registry) findOwn(kind string) (i int, found bool) {
	return slices.BinarySearchFunc(r.ownKinds, kind, func(k kindInfo, name string) int { return strings.Compare(k.name, name) })
}

// Kinds returns the built-in kinds, and then the host's own in sorted order.
func (r *Registry) Kinds() []string {
	var kinds []string
	for _, kind := range slices.Concat(builtinKinds[:], r.derive().ownKinds) {
		kinds = append(kinds, kind.name)
	}
	return kinds
}

// WithKind returns a registry that also knows a kind of the host's own, such as
// "calendar:read". A known kind cannot be given another type.
func (r *Registry) WithKind(kind string, t selector.Type) (*Registry, error) {
	kind = strings.ToLower(kind)
	domain, action, _ := strings.Cut(kind, ":")
	odd := func(c rune) bool { return c == ':' || unicode.IsSpace(c) || !unicode.IsPrint(c) }
	if domain == "" || action == "" || strings.ContainsFunc(domain+action, odd) {
		return nil, fmt.Errorf("%q is not a kind: write domain:action", kind)
	}
	if !t.Valid() {
		return nil, fmt.Errorf("kind %s has the selector type %q, which does not exist", kind, t)
	}
	derived := r.derive()
	switch known := r.typeOf(kind); known {
	case t:
	case "":
		i, _ := derived.findOwn(kind)
		derived.ownKinds = slices.Insert(derived.ownKinds, i, kindInfo{name: kind, typ: t})
	default:
		return nil, fmt.Errorf("kind %s already has the selector type %s: choose another name", kind, known)
	}
	return derived, nil
}
