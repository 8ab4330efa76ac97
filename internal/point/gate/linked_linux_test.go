package gate_test

import (
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/gate"
	"github.com/skillhold/skillhold/internal/point/journal"
)

func TestNoChangeToItsLinksUncoversASecret(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(w *world) error{
		"removed": func(w *world) error { return w.Unlink(w.at("web/.netrc")) },
		"in a made-up clone": func(w *world) error {
			require.NoError(w.t, w.link("../shared/values", "job/.netrc"))
			w.mkdirAll("job/.git")
			w.nextCommand()
			return w.Unlink(w.at("job/.netrc"))
		},
		"renamed":           func(w *world) error { return w.move("web/.netrc", "web/old") },
		"replaced":          func(w *world) error { return w.move("README.md", "web/.netrc") },
		"its folder sunk":   func(w *world) error { return w.move("web", "shared/web") },
		"one on the way":    func(w *world) error { return w.Unlink(w.at("current")) },
		"that one's folder": func(w *world) error { return w.move("ops", "web/ops") },
		"one to a folder":   func(w *world) error { return w.Unlink(w.at("ops/.kube")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.user("web/.netrc", "-> ../current/values", "current", "-> shared", "ops/.kube", "-> ../cluster")
			w.commit()
			w.user("shared/values", token, "cluster/config", token)
			assertDenied(t, change(w))
			w.begin()
			assert.Equal(t, denied, w.seen("shared/values"))
			assert.Equal(t, denied, w.seen("cluster/config"))
		})
	}
}

func TestALinkThatHidesNothingCanGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.user("a/.env", "-> ../.env", "b/.env", "-> ../sample", "sample", "A=", "c/.env", "-> ../missing")
	w.commit()
	w.user(".env", token)
	for _, name := range []string{"a/.env", "b/.env", "c/.env"} {
		assert.NoError(t, w.Unlink(w.at(name)), name)
	}
}

func TestAnUndoCarriesALinkOnlyIfItLeadsToTheSameFile(t *testing.T) {
	t.Parallel()
	for text, goesBack := range map[string]bool{"key": true, "../../deep/closed/key": false} {
		w := newWorld(t)
		w.user("docs/key", "mine", "deep/a", "")
		require.NoError(t, w.move("docs", "deep/closed"))
		first := w.journal
		w.begin()
		require.NoError(t, w.link(text, "deep/closed/l"))

		outcome, err := gate.Undo(first)
		require.NoError(t, err)
		assert.Equal(t, goesBack, w.live("docs/key") == "mine", text)
		if !goesBack {
			require.Len(t, outcome.Left, 1)
			assert.ErrorIs(t, outcome.Left[0].Why, journal.ErrCarries)
		}
	}
}

func TestOnlyAWalkShowsThatANameIsPlain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.user("config/dev", "made-up-secret", "app/.env", "-> ../config/dev")
	assert.False(t, w.IsPlain(w.at("README.md")), "before the walk")
	require.True(t, w.IsLinkedSecret(w.at("config/dev")))
	for name, want := range map[string]bool{"README.md": true, "config": true, "missing": true, "config/dev": false, ".env": false, "sub/a.key": false} {
		assert.Equal(t, want, w.IsPlain(w.at(name)), name)
	}
}

func TestGatesThatShareAMemorySeeWhatTheUserDoesBetweenThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.user("deep/er/notes", "notes", "deep/er/dev", "made-up-secret", "other/file", "")
	time.Sleep(2100 * time.Millisecond) // a folder that has just changed is not remembered
	w.rules.Seen = w.rules.NewMemory()
	w.nextCommand()
	require.NoError(t, w.Check(w.at("deep/er/notes")))
	require.False(t, w.IsLinkedSecret(w.at("deep/er/dev")))

	w.user("other/CLAUDE.md", "-> ../deep/er/notes", "other/.env", "-> ../deep/er/dev")
	w.nextCommand()
	assert.ErrorIs(t, w.Check(w.at("deep/er/notes")), fs.ErrPermission)
	assert.True(t, w.IsLinkedSecret(w.at("deep/er/dev")))
}
