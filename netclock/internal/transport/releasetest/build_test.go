// Package releasetest_test runs today's code against each commit in .ci/releases.
package releasetest_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/release"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
)

const (
	root       = "../../../.."
	peerSource = "testdata/peer"
)

var must = linktest.Must

func releases(t *testing.T) (commits []string) {
	text, err := os.ReadFile(filepath.Join(root, ".ci", "releases"))
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if commit := strings.TrimSpace(line); commit != "" && !strings.HasPrefix(commit, "#") {
			commits = append(commits, commit)
		}
	}
	if len(commits) == 0 {
		t.Fatal(".ci/releases names no commit")
	}
	return commits
}

// buildToday returns the peer program, built against this tree.
func buildToday(t *testing.T) string {
	// go test reuses a result until a file or folder that the test has read changes, and it cannot see what go build reads.
	must(t, filepath.WalkDir(filepath.Join(root, "netclock"), func(_ string, _ fs.DirEntry, err error) error { return err }))
	_, err := os.Stat(filepath.Join(root, "go.mod"))
	must(t, err)
	return build(t, peerSource)
}

// buildRelease returns the peer program, built against a commit.
func buildRelease(t *testing.T, commit string) string {
	source := filepath.Join(release.Tree(t, commit), "peer")
	must(t, os.CopyFS(source, os.DirFS(peerSource)))
	return build(t, source)
}

func build(t *testing.T, source string) string {
	program := filepath.Join(t.TempDir(), "peer.exe") // Windows needs the extension, and the others allow it
	compiler := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	compiler.Dir = source
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", source, err, output)
	}
	return program
}
