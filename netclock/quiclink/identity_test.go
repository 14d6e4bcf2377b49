package quiclink_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

// Users hold files like this one, whose key is for this test alone. They must open for good.
const (
	goldenIdentity = `-----BEGIN PRIVATE KEY-----
MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgPn3FJbAA6Y6GdlTk
xCi6JDu5+2/EFe9ilapH7Qkth92hRANCAARWWMNVc91iZYSbCwI2d7wBmoj0EBRP
MmpaiAygacCPOXyGJq95lyTT8fZUuEBFZtYpo9KvuiiIAgij2tstYl11
-----END PRIVATE KEY-----
`
	goldenFingerprint = "qppj767c53np4supahabjnzk47f6xspdv2t4e7ah2ab7pd6sntpq"
)

func fingerprintIn(path string) (string, error) {
	host, err := quiclink.Listen("127.0.0.1:0", &quiclink.Options{IdentityFile: path})
	if err != nil {
		return "", err
	}
	return host.Fingerprint(), host.Close()
}

func TestAnIdentityFileKeepsTheFingerprint(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.pem")
	first, err := fingerprintIn(path)
	linktest.Must(t, err)
	if second, err := fingerprintIn(path); second != first {
		t.Errorf("%s, then %s, %v", first, second, err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	for _, text := range []string{goldenIdentity, "\ufeff" + strings.ReplaceAll(goldenIdentity, "\n", "\r\n")} {
		linktest.Must(t, os.WriteFile(path, []byte(text), 0o600))
		if got, err := fingerprintIn(path); got != goldenFingerprint {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestTheIdentityFileThatAReleaseWroteKeepsItsFingerprint(t *testing.T) {
	text, err := os.ReadFile("testdata/b7fa7bd.pem")
	linktest.Must(t, err)
	path := filepath.Join(t.TempDir(), "host.pem")
	linktest.Must(t, os.WriteFile(path, text, 0o600))
	if got, err := fingerprintIn(path); got != "cgngmmebpkbzt2km3vty375onqadam6s32ii2pmbvsowqbc6gt7q" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABadIdentityFileIsNamedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.pem")
	for _, text := range []string{"", "my notes", goldenIdentity[:100], strings.Replace(goldenIdentity, "MIG", "AAA", 1)} {
		linktest.Must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := fingerprintIn(path)
		if after, _ := os.ReadFile(path); !errors.Is(err, quiclink.ErrIdentity) || !strings.Contains(err.Error(), path) || string(after) != text {
			t.Errorf("%q: got %v, and left %q", text, err, after)
		}
	}
	if _, err := fingerprintIn(filepath.Join(path, "below a file")); !errors.Is(err, quiclink.ErrIdentity) {
		t.Error(err)
	}
}
