package lend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

const pyPI = "https://pypi.org/simple"

var (
	pythonProject = lazy.Regexp(`^[\w.-]+/$`)
	pythonFile    = lazy.Regexp(`(^|/)[\w.-]+-\d[\w.!+-]*\.(whl|tar\.gz|zip)(\.metadata)?$`)
)

// addIndex returns the index's address for the skill.
func (r *registries) addIndex(text string, user *url.Userinfo) (string, error) {
	address, err := parseRegistry(text)
	if err != nil {
		return "", err
	}
	address.User = cmp.Or(user, address.User)
	header := r.usualLogin(address)
	r.add(address, pythonProject(), header)
	r.addFiles(address, pythonFile(), header)
	r.add(parseWeb("https://files.pythonhosted.org"), pythonFile(), nil) // many a mirror links there too
	return public(address), nil
}

// plainPip is "python3 -m pip" without the .pth files, by which an editable install has each Python import from the project.
// It exits with noPip where that Python has none, as a virtualenv may.
const plainPip, noPip = `import importlib.util, runpy, site, sys
sys.path[:] = filter(None, sys.path)
site.addsitedir = lambda folder, *_, **__: sys.path.append(folder)
site.main()
importlib.util.find_spec("pip") or sys.exit(100)
runpy.run_module("pip", run_name="__main__")`, 100

func findPip(ctx context.Context, r *registries) error {
	args := []string{"-S", "-c", plainPip, "config", "list"}
	text, err := r.User.Output(ctx, "python3", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == noPip {
		text, err = r.User.Output(ctx, "/usr/bin/python3", args...)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok { // the whole error would repeat the script
		return fmt.Errorf("python3 -m pip config list: %w; run it yourself to see why", exit)
	} else if err != nil {
		return err
	}
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " ")
	}
	get := func(name string) string {
		return cmp.Or(settings[":env:."+name], settings["install."+name], settings["global."+name])
	}
	var indexes []string
	for _, index := range append([]string{cmp.Or(get("index-url"), pyPI)}, strings.Fields(get("extra-index-url"))...) {
		spelled, err := r.addIndex(index, nil)
		if err != nil {
			return err
		}
		indexes = append(indexes, spelled)
	}
	r.lent.authorityFiles = append(r.lent.authorityFiles, r.User.Place(get("cert")))
	env := r.lent.Env
	env["PIP_INDEX_URL"], env["PIP_EXTRA_INDEX_URL"] = indexes[0], strings.Join(indexes[1:], " ")
	env["PIP_TRUSTED_HOST"], env["PIP_DISABLE_PIP_VERSION_CHECK"] = get("trusted-host"), "1"
	return nil
}

// findUv reads the settings itself, since uv has no command that prints them.
func findUv(_ context.Context, r *registries) error {
	settings := r.User.UvSettings()
	main := cmp.Or(r.User.Getenv("UV_DEFAULT_INDEX"), r.User.Getenv("UV_INDEX_URL"))
	more := strings.Fields(r.User.Getenv("UV_INDEX") + " " + r.User.Getenv("UV_EXTRA_INDEX_URL"))
	for _, index := range settings.Tables("index") {
		entry := strings.TrimPrefix(index.Text("name")+"="+index.Text("url"), "=")
		if index["default"] == true {
			main = cmp.Or(main, entry)
		} else if index["explicit"] != true {
			more = append(more, entry)
		}
	}
	var indexes []string
	for _, entry := range append([]string{cmp.Or(main, settings.Text("index-url"), pyPI)}, more...) {
		spelled, err := r.addUvIndex(entry)
		if err != nil {
			return err
		}
		indexes = append(indexes, spelled)
	}
	// Left unset, the usual index does not outrank a project's own.
	if indexes[0] != pyPI {
		r.lent.Env["UV_DEFAULT_INDEX"] = indexes[0]
	}
	if len(indexes) > 1 {
		r.lent.Env["UV_INDEX"] = strings.Join(indexes[1:], " ")
	}
	return nil
}

// addUvIndex takes URL or NAME=URL.
func (r *registries) addUvIndex(entry string) (string, error) {
	name, address, isNamed := strings.Cut(entry, "=")
	if !isNamed || strings.Contains(name, ":") {
		return r.addIndex(entry, nil)
	}
	var user *url.Userinfo
	variable := "UV_INDEX_" + variableName(name)
	if password := r.User.Getenv(variable + "_PASSWORD"); password != "" {
		user = url.UserPassword(r.User.Getenv(variable+"_USERNAME"), password)
	}
	spelled, err := r.addIndex(address, user)
	return name + "=" + spelled, err
}

func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}
