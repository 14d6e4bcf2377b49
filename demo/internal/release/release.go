// Package release gives tests the source of a released commit.
package release

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Tree returns a folder with the files of a commit. Without them the test skips, or fails if CI is set.
func Tree(t testing.TB, commit string) string {
	t.Helper()
	var complaint strings.Builder
	root, _ := exec.Command("git", "rev-parse", "--show-toplevel").Output() // the next command says what is wrong
	git := exec.Command("git", "-C", strings.TrimSpace(string(root)), "archive", "--format=zip", commit)
	git.Stderr = &complaint
	archive, err := git.Output()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs git and a clone that has commit %s: %v %s", commit, err, &complaint)
	}
	if err != nil {
		t.Fatalf("CI must have git and a clone that has commit %s: %v %s", commit, err, &complaint)
	}
	tree := t.TempDir()
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err == nil {
		err = os.CopyFS(tree, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tree
}
