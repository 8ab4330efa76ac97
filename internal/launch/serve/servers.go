package serve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/gateway"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// toolServer is one entry under servers in the profile.
type toolServer struct {
	name     string
	reserved []reservedTool
	// ready returns why the server could not be started, without starting it.
	ready func() error
	code  func() []codePlace
	start func(context.Context) (tools []gateway.Tool, stop func(), err error)
}

// reservedTool is a tool, by its name at the gateway, that a capability other than tool:call reaches.
type reservedTool struct {
	name       string
	capability manifest.Declaration
}

func readServers(profile enforce.Config, lookupEnv func(string) (string, bool)) ([]toolServer, error) {
	var all []toolServer
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(profile.Servers)) {
		server, err := readServer(name, profile, lookupEnv)
		if err != nil {
			errs = append(errs, fmt.Errorf("the profile's server %q: %w", name, err))
			continue
		}
		all = append(all, server)
	}
	return all, errors.Join(errs...)
}

func readServer(name string, profile enforce.Config, lookupEnv func(string) (string, bool)) (toolServer, error) {
	entry := profile.Servers[name]
	switch {
	case !gateway.ValidServerName(name):
		return toolServer{}, errors.New("its name must not be empty, hold __ or end in _, or its tools' names would be ambiguous")
	case len(entry.Command) == 0 || entry.Command[0] == "":
		return toolServer{}, errors.New("it has no command")
	}
	reserved, err := readGrants(name, entry.Grants)
	if err != nil {
		return toolServer{}, err
	}
	launch := serverLaunch{
		name: name, argv: slices.Clone(entry.Command), env: slices.Clone(entry.Env),
		path: slices.Clone(profile.Path), dir: string(filepath.Separator), lookupEnv: lookupEnv,
	}
	if profile.File != "" {
		if launch.dir, err = filepath.Abs(filepath.Dir(profile.File)); err != nil {
			return toolServer{}, err
		}
	}
	ready := func() error {
		_, err := launch.command()
		return err
	}
	return toolServer{name: name, reserved: reserved, ready: ready, code: launch.code, start: launch.start}, nil
}

func readGrants(server string, grants map[string][]string) ([]reservedTool, error) {
	var reserved []reservedTool
	for _, key := range slices.Sorted(maps.Keys(grants)) {
		capability, err := manifest.ParseCapability(key)
		switch {
		case err != nil:
			return nil, fmt.Errorf("grants %q: %w", key, err)
		case capability.Kind != kinds.Mail && slices.Contains(new(registry.Registry).Kinds(), capability.Kind):
			return nil, fmt.Errorf("grants %q: a server can grant mail:read, or a kind that the profile adds under kinds", key)
		case len(grants[key]) == 0:
			return nil, fmt.Errorf("grants %q lists no tool: name one, or remove the entry", key)
		}
		for _, tool := range grants[key] {
			reserved = append(reserved, reservedTool{gateway.ToolName(server, tool), capability})
		}
	}
	return reserved, nil
}

// offersAny reports whether a tool:call's resources name a tool of this server, or all of them.
func (t toolServer) offersAny(tools []selector.Resource) bool {
	return slices.ContainsFunc(tools, func(tool selector.Resource) bool {
		return tool.Form() == selector.Any || strings.HasPrefix(tool.String(), gateway.ToolName(t.name, ""))
	})
}

// acceptTools lets any name through that is no server's: that is for the host's dispatcher.
func (s *Services) acceptTools(r registry.Request, gatewayErr error) error {
	for _, server := range s.servers {
		if !server.offersAny(r.Resources) {
			continue
		}
		if gatewayErr != nil {
			return gatewayErr
		}
		if err := server.ready(); err != nil {
			return err
		}
	}
	return nil
}

// acceptService wants an entry for that very capability: mail:read:inbox is never widened to mail:read.
func (s *Services) acceptService(r registry.Request) error {
	asked := manifest.Declaration{Kind: r.Kind, Selector: r.Selector}
	found := false
	for _, server := range s.servers {
		for _, tool := range server.reserved {
			found = found || tool.capability == asked
			// The bare kind is the whole service, so it starts the servers of its parts too.
			if tool.capability == asked || tool.capability.Kind == asked.Kind && asked.Selector == "" {
				if err := server.ready(); err != nil {
					return err
				}
			}
		}
	}
	if !found {
		return fmt.Errorf("no server in the host's profile lists %q under grants", asked)
	}
	return nil
}

// serverLaunch is how the host runs one server.
type serverLaunch struct {
	name      string
	argv, env []string
	path      []string
	dir       string // never the caller's working directory, which may be a skill's to write
	lookupEnv func(string) (string, bool)
}

func (l serverLaunch) start(ctx context.Context) ([]gateway.Tool, func(), error) {
	command, err := l.command()
	if err != nil {
		return nil, nil, err
	}
	server, err := gateway.Start(ctx, l.name, command)
	if err != nil {
		return nil, nil, err
	}
	return server.Tools(), server.Close, nil
}

func (l serverLaunch) command() (gateway.Command, error) {
	program, err := l.find(l.argv[0])
	if err != nil {
		return gateway.Command{}, err
	}

	c := gateway.Command{Path: program, Args: l.argv[1:], Dir: l.dir}
	c.Env = []string{"PATH=" + strings.Join(l.searchPath(), string(filepath.ListSeparator))}
	for _, name := range []string{"HOME", "LANG", "TMPDIR"} {
		if value, ok := l.lookupEnv(name); ok {
			c.Env = append(c.Env, name+"="+value)
		}
	}
	for _, name := range l.env {
		value, ok := l.lookupEnv(name)
		if !ok {
			return gateway.Command{}, fmt.Errorf("server %q needs %s: set it in the host's environment", l.name, name)
		}
		c.Env, c.Secrets = append(c.Env, name+"="+value), append(c.Secrets, value)
	}
	return c, nil
}

func (l serverLaunch) searchPath() []string {
	hostPath, _ := l.lookupEnv("PATH")
	return slices.DeleteFunc(slices.Concat(filepath.SplitList(hostPath), l.path), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// inFolder leaves dot-dot in the name, for it applies after links are followed.
func inFolder(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + strings.TrimPrefix(name, "./")
}

func (l serverLaunch) find(name string) (string, error) {
	path, where := l.searchPath(), "on the host's PATH or the profile's path"
	switch {
	case filepath.IsAbs(name):
		path, where = []string{l.dir}, "there"
	case filepath.Base(name) != name:
		path, where = []string{l.dir}, "in "+l.dir
	}
	for _, dir := range path {
		// With a whole path, LookPath only checks that the file can be run.
		if program, err := exec.LookPath(inFolder(dir, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("server %q runs %q, and no such program is %s: install it, or correct the profile", l.name, name, where)
}
