package table

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A Folded is an image that is kept as its difference from a later one, in less memory.
type Folded struct {
	// hollow lacks the bytes of the folded pages.
	hollow Image
	// words has, for each of those in turn, a count and so many pairs of an offset and four bytes.
	words []uint32
}

// A Folder keeps a buffer between its calls. The zero value is ready.
type Folder struct{ words []uint32 }

// Fold leaves both images as they are.
func (f *Folder) Fold(im, later *Image) Folded {
	folded := Folded{hollow: *im}
	folded.hollow.tables, f.words = slices.Clone(im.tables), f.words[:0]
	for i, t := range im.tables[:min(len(im.tables), len(later.tables))] {
		next := later.tables[i]
		if t == next || t == nil || next == nil {
			continue
		}
		hollow := *t
		hollow.pages, folded.hollow.tables[i] = slices.Clone(t.pages), &hollow
		for j, p := range t.pages[:min(len(t.pages), len(next.pages))] {
			if p != next.pages[j] && f.addWords(p.data, next.pages[j].data) {
				hollow.pages[j] = &page{sum: p.sum, size: p.size}
			}
		}
	}
	folded.words = slices.Clone(f.words)
	return folded
}

// addWords adds nothing unless that saves half of the bytes.
func (f *Folder) addWords(data, later []byte) bool {
	if len(data) != len(later) || len(data)%4 != 0 {
		return false
	}
	start := len(f.words)
	f.words = append(f.words, 0)
	for at := 0; at < len(data); at += 4 {
		if word := binary.NativeEndian.Uint32(data[at:]); word != binary.NativeEndian.Uint32(later[at:]) {
			f.words = append(f.words, uint32(at), word)
			if 4*(len(f.words)-start) > len(data)/2 {
				f.words = f.words[:start]
				return false
			}
		}
	}
	f.words[start] = uint32(len(f.words)-start) / 2
	return true
}

// Unfold takes the same later image, or an equal one. It may be called once.
func (f *Folded) Unfold(later *Image) *Image {
	words := f.words
	for i, t := range f.hollow.tables {
		for j := 0; t != nil && j < len(t.pages); j++ {
			if p := t.pages[j]; p.data == nil {
				p.data = bytes.Clone(later.tables[i].pages[j].data)
				for pair := range slices.Chunk(words[1:1+2*words[0]], 2) {
					binary.NativeEndian.PutUint32(p.data[pair[0]:], pair[1])
				}
				words = words[1+2*words[0]:]
			}
		}
	}
	return &f.hollow
}
