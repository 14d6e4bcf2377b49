//go:build linux

package keeper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func take(t *testing.T) (secret string, release func()) {
	t.Helper()
	secret, release, err := Take("a/game 1")
	if err != nil {
		t.Fatal(err)
	}
	return secret, release
}

// folder must stay where it is, or players lose their seats.
func folder(t *testing.T) string {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	return filepath.Join(cache, "ebitempo", "seats-05fa4411829239f6")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTwoWindowsGetTwoSecretsAndTheOneThatCrashedComesFirst(t *testing.T) {
	dir := folder(t)
	first, releaseFirst := take(t)
	second, releaseSecond := take(t)
	releaseSecond()
	write(t, filepath.Join(dir, "2.state"), "in use\n")
	releaseFirst()
	again, release := take(t)
	defer release()
	if info, err := os.Stat(filepath.Join(dir, "2")); first == second || again != second || err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%s, %s and then %s: %v, %v", first, second, again, info, err)
	}
}

func TestAStoredSecretOpensHoweverItWasSaved(t *testing.T) {
	stored, err := os.ReadFile("testdata/secret-1")
	if err != nil {
		t.Fatal(err)
	}
	want, path := strings.TrimSpace(string(stored)), filepath.Join(folder(t), "1")
	for _, text := range []string{string(stored), "\ufeff" + want + "\r\n\r\n", " " + strings.ToLower(want)} {
		write(t, path, text)
		got, release := take(t)
		if release(); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
	write(t, path, "not a secret")
	if _, _, err := Take("a/game 1"); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a damaged file gives %v", err)
	}
}
