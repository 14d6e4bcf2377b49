package quiclink_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func output(t *testing.T, folder, program string, args ...string) []byte {
	t.Helper()
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = folder, &complaint
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v %s", command, err, &complaint)
	}
	return printed
}

// buildReleasedPeer needs git, and a clone with its history.
func buildReleasedPeer(t *testing.T) (program string) {
	archive, tree := output(t, "../..", "git", "archive", "--format=zip", "b7fa7bd"), t.TempDir()
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	linktest.Must(t, err)
	linktest.Must(t, errors.Join(os.CopyFS(tree, files), os.CopyFS(filepath.Join(tree, "peer"), os.DirFS("testdata/peer"))))
	output(t, tree, "go", "build", "-buildvcs=false", "-o", "peer.exe", "./peer")
	return filepath.Join(tree, "peer.exe")
}

func TestAReleasedPeerIsToldThatTheVersionsDiffer(t *testing.T) {
	long.Only(t)
	released := buildReleasedPeer(t)
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	linktest.Must(t, err)
	linktest.CloseLater(t, host)
	if told := output(t, ".", released, host.JoinString()); !bytes.Contains(told, []byte("versions differ: 2 on the host, 1 on the client")) {
		t.Errorf("the released client was told: %s", told)
	}

	releasedHost := exec.CommandContext(t.Context(), released)
	stop, inErr := releasedHost.StdinPipe()
	printed, outErr := releasedHost.StdoutPipe()
	linktest.Must(t, errors.Join(inErr, outErr, releasedHost.Start()))
	var joinString string
	_, err = fmt.Fscanln(printed, &joinString)
	linktest.Must(t, err)
	if _, err := quiclink.Dial(t.Context(), joinString, nil); !errors.Is(err, netclock.ErrVersion) || !strings.Contains(err.Error(), "1 on the host, 2") {
		t.Errorf("the released host said: %v", err)
	}
	linktest.Must(t, errors.Join(stop.Close(), releasedHost.Wait()))
}
