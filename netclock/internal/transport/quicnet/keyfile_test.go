package quicnet

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzIdentityFile(f *testing.F) {
	path := filepath.Join(f.TempDir(), "host.pem")
	if _, err := hostKey(path); err != nil {
		f.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(text)
	f.Add(text[:len(text)/2])
	f.Fuzz(func(t *testing.T, text []byte) {
		key, err := parseKey(text)
		if err != nil {
			return
		}
		if _, err := key.Bytes(); err != nil {
			t.Errorf("took a key that a host cannot use: %v", err)
		}
	})
}
