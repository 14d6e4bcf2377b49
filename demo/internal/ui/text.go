package ui

import (
	"image/color"
	"strings"
	"sync"

	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/sfnt"
)

var glyphs = sync.OnceValue(func() *sfnt.Font { return embedded(sfnt.Parse(gomedium.TTF)) })

// Drawable returns s with a question mark for each letter that the font lacks. It has Latin, Greek and Cyrillic.
func Drawable(s string) string {
	return strings.Map(func(r rune) rune {
		if index, _ := glyphs().GlyphIndex(nil, r); index == 0 {
			return '?'
		}
		return r
	}, s)
}

func (c Canvas) face(size float64) *text.GoTextFace {
	return &text.GoTextFace{Source: font(), Size: max(size*c.Scale, c.LeastText)}
}

// text draws one line, with at in the middle of its height.
func (c Canvas) text(s string, at vec, size float64, align text.Align, ink color.RGBA) {
	var options text.DrawOptions
	x, y := c.px(at)
	options.PrimaryAlign, options.SecondaryAlign = align, text.AlignCenter
	options.GeoM.Translate(float64(x), float64(y))
	options.ColorScale.ScaleWithColor(ink)
	text.Draw(c.Image, s, c.face(size), &options)
}

func (c Canvas) width(s string, size float64) float64 {
	return text.AdvanceAt(s, len(s), c.face(size)) / c.Scale
}

// shorten cuts s, with an ellipsis, to fit in room.
func (c Canvas) shorten(s string, size, room float64) string {
	for letters := []rune(s); len(letters) > 0 && c.width(s, size) > room; {
		letters = letters[:len(letters)-1]
		s = string(letters) + "…"
	}
	return s
}

// wrap breaks paragraphs into lines that fit in room.
func (c Canvas) wrap(paragraphs string, size, room float64) (lines []string) {
	for paragraph := range strings.Lines(paragraphs) {
		var line string
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && c.width(line+" "+word, size) > room {
				lines = append(lines, line)
				line = ""
			}
			line = strings.TrimSpace(line + " " + word)
		}
		lines = append(lines, line)
	}
	return lines
}
