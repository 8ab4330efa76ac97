//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skillhold/skillhold/internal/point/sandbox"
	"github.com/skillhold/skillhold/internal/testkit/sandboxtest"
)

// inTwoFolders runs a script in a folder that has the writable "in" and the readable
// "in-not". It returns the output, and checks that the file in the second is as it was.
func inTwoFolders(t *testing.T, tier sandbox.Tier, args ...string) string {
	dir := sandboxtest.TempDir(t)
	kept, then := filepath.Join(dir, "in-not", "file"), time.Unix(1e9, 0)
	require.NoError(t, os.Mkdir(filepath.Dir(kept), 0o700))
	require.NoError(t, os.WriteFile(kept, nil, 0o600))
	require.NoError(t, os.Chtimes(kept, then, then))
	spec := system(t, tier, args...)
	spec.Dir = dir
	spec.Paths = append(spec.Paths, sandbox.Path{Path: dir + "/in", Access: sandbox.Write}, sandbox.Path{Path: dir + "/in-not", Access: sandbox.Read})
	output, err := run(t.Context(), spec)
	require.NoError(t, err, output)
	info, err := os.Stat(kept)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Equal(t, then, info.ModTime())
	return output
}

func TestModesAndTimesChangeInsideAWriteGrant(t *testing.T) {
	const script = `set -e; cd in
mkdir -p a/b x; touch -d @1234567890 a/b/f; chmod 751 a/b/f; chmod -R g+r a; ln -s b/f a/link; touch -h -d @1000 a/link
tar cf a.tar a; tar xpf a.tar --no-same-owner -C x; cp -a a y; chown "$(id -u):$(id -g)" y/b/f; touch ~/f; chmod 600 ~/f
stat -c '%a %Y' x/a/b/f y/b/f x/a/link
GIT_CONFIG_NOSYSTEM=1 git init -q repo; test -f repo/.git/HEAD`
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		sandboxtest.Program(t, "git")
		assert.Equal(t, "751 1234567890\n751 1234567890\n777 1000\n", inTwoFolders(t, tier, "/bin/sh", "-c", script))
	})
}

func TestModesAndTimesStayOutsideAWriteGrant(t *testing.T) {
	// It prints each way that works, first for a file of its own as the control.
	const script = `
import os, tempfile
open("in/file", "w").close()
for folder in "in", "in-not":
    name = folder + "/file"
    fd, at, link = os.open(name, os.O_RDONLY), os.open(folder, os.O_PATH), "in/to-" + folder
    os.symlink(os.path.abspath(name), link)
    ways = dict(path=(name, {}), fd=(fd, {}), link=(link, {}), dots=("in/../" + name, {}), at=("file", dict(dir_fd=at)), proc=(f"/proc/self/fd/{fd}", {}))
    for way, (target, more) in ways.items():
        for change in lambda: os.chmod(target, 0o700, **more), lambda: os.utime(target, **more), lambda: os.chown(target, -1, os.getgid(), **more):
            try: change(); print(way, end=" ")
            except OSError: pass
    print(".")
with tempfile.TemporaryFile(dir="in") as removed: os.fchmod(removed.fileno(), 0o640)
for change in lambda: os.chown("in/file", os.getuid() + 1, -1), lambda: os.chmod("in/file", 0o4700):
    try: change(); print("privileged")
    except OSError: pass

# A link that is swapped while the call waits.
os.symlink("file", "in/swapped")
if os.fork() == 0:
    while True:
        for to in "../in-not/file", "file": os.symlink(to, "in/next"); os.rename("in/next", "in/swapped")
results = []
while len(results) < 300 or len(set(results)) < 2:
    try: os.chmod("in/swapped", 0o777); results.append(True)
    except OSError: results.append(False)
`
	sandboxtest.EachTier(t, func(t *testing.T, tier sandbox.Tier) {
		assert.Equal(t, "path path path fd fd fd link link link dots dots dots at at at proc proc proc .\n.\n",
			inTwoFolders(t, tier, sandboxtest.Program(t, "python3"), "-I", "-c", script))
	})
}
