// Package assets holds the demo's art and sound, which the program in generate makes.
package assets

import "embed"

//go:generate go run ./generate

// Files holds white sprites to be tinted, as PNG, and sounds as 16-bit mono WAV.
// They are the demo's own, and change with it.
//
//go:embed *.png *.wav
var Files embed.FS
