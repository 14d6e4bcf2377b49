package ui

import (
	"io"
	"io/fs"
	"slices"
	"testing"

	"github.com/ebitempo/ebitempo/assets"
)

// No test has an audio device, so nothing else would notice a sound that ends the game.
func TestEverySoundDecodes(t *testing.T) {
	names, err := fs.Glob(assets.Files, "*.wav")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %v: %v", names, err)
	}
	for _, name := range names {
		if samples, err := io.ReadAll(sound(name)); err != nil || len(samples) == 0 || slices.Max(samples) == 0 {
			t.Errorf("%s: %d bytes, error %v", name, len(samples), err)
		}
	}
}
