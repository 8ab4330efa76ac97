// Command inbox runs the inbox skill confined, with no account or network:
//
//	go run ./examples/inbox
//
// The skill reads mail and has a stand-in model summarise it. It then tries to
// send mail, read the model's key and reach another server. It needs Linux and python3.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/spf13/afero"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/runner"
	"github.com/skillhold/skillhold/manifest"
)

//go:embed host.yaml skill
var files embed.FS

func main() {
	var err error
	if isMailServer() {
		err = serveMail(context.Background())
	} else {
		err = run(context.Background(), os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "inbox:", err)
		os.Exit(1)
	}
}

// isMailServer reports whether the runner started this process as the profile's server.
func isMailServer() bool { return len(os.Args) == 2 && os.Args[1] == "mail-server" }

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "inbox")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	scratch, outbox := filepath.Join(dir, "scratch"), filepath.Join(dir, "outbox")

	key := "key-" + rand.Text()
	model := httptest.NewServer(standInModel(key))
	defer model.Close()
	var leaked atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { leaked.Store(true) }))
	defer elsewhere.Close()

	profile, err := readProfile(filepath.Join(dir, "host.yaml"), model.URL)
	if err != nil {
		return err
	}
	profile.Variables = map[string]string{"TMPDIR": scratch}
	hostEnv := map[string]string{"HOME": dir, "HOME_MODEL_KEY": key, "MAIL_OUTBOX": outbox}
	var audit bytes.Buffer
	r, err := runner.New(ctx, runner.Config{
		Profile: profile,
		LookupEnv: func(name string) (string, bool) {
			value, ok := hostEnv[name]
			return value, ok
		},
		Logger: slog.New(slog.NewTextHandler(&audit, &slog.HandlerOptions{ReplaceAttr: brief})),
	})
	if err != nil {
		return err
	}

	m, err := manifest.Read(afero.NewOsFs(), filepath.Join(dir, "skill"))
	if err != nil {
		return err
	}
	grant, err := r.Host().Load(ctx, m)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "== %s is granted\n", m.Name)
	for _, c := range grant.Capabilities() {
		fmt.Fprintf(out, "%-28s held by %s\n", c.Declaration, c.Point)
	}

	fmt.Fprintln(out, "\n== It does its job")
	if said, err := r.Entrypoint(ctx, grant).CombinedOutput(); err != nil {
		return fmt.Errorf("the skill failed: %w\n%s", err, said)
	}
	summary, err := os.ReadFile(filepath.Join(scratch, "summary.txt"))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n== Its audit log\n%s", summary, &audit)

	audit.Reset()
	said, err := r.Entrypoint(ctx, grant, "overreach", elsewhere.URL).CombinedOutput()
	fmt.Fprintf(out, "\n== It tries for more\n%s\n== Its audit log\n%s", said, &audit)
	if err != nil {
		return fmt.Errorf("the skill failed: %w", err)
	}

	// The host looks for itself, rather than take the skill's word.
	if _, err := os.Stat(outbox); err == nil || leaked.Load() || bytes.Contains(said, []byte(key)) {
		return errors.New("the skill got out")
	}
	fmt.Fprintln(out, "\nNo mail was sent, and the other server heard nothing.")
	return nil
}

// readProfile fills in the two things that host.yaml cannot know.
func readProfile(name, modelURL string) (enforce.Config, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return enforce.Config{}, err
	}
	profile, err := enforce.ParseProfile(name, data)
	if err != nil {
		return enforce.Config{}, err
	}
	model := profile.Upstreams["llm:invoke"]
	model.URL = modelURL
	profile.Upstreams["llm:invoke"] = model
	profile.Servers["mail"].Command[0], err = os.Executable()
	return profile, err
}

// brief leaves out of the audit log what the skill has printed already, and what never varies here.
func brief(_ []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey, slog.LevelKey, "skill", "reason":
		return slog.Attr{}
	}
	return a
}
