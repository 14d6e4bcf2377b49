package match

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// A game may have MaxTerms types of commands and effects, with names of up to MaxTermName bytes.
const (
	MaxTerms    = 1024
	MaxTermName = 512
)

// A Term is one type of command or effect. No rule lists those, so each end learns its own as the game uses them.
type Term struct {
	IsCommand   bool
	Name        string
	Fingerprint uint64
}

// Role returns the word for what it is.
func (t *Term) Role() string {
	if t.IsCommand {
		return "command"
	}
	return "effect"
}

// AppendTerms adds the encoding.
func AppendTerms(b []byte, terms []Term) []byte {
	for _, t := range terms {
		b = binary.BigEndian.AppendUint64(wire.AppendBytes(wire.AppendFlags(b, t.IsCommand), t.Name), t.Fingerprint)
	}
	return b
}

// A Glossary is the terms of a host or a replay.
type Glossary struct {
	terms   []Term
	checked [2]int // how many of these, and of this end's own
}

// Read adds what AppendTerms wrote.
func (g *Glossary) Read(r *wire.Reader) {
	for len(r.Rest) > 0 {
		var t Term
		r.Flags(&t.IsCommand)
		t.Name, t.Fingerprint = string(r.Bytes(MaxTermName)), r.Fixed(8)
		r.Require(len(g.terms) < MaxTerms)
		if r.Err() == nil {
			g.terms = append(g.terms, t)
		}
	}
}

// Check returns an ErrVersion if one of this end's terms, whose list only grows, has other fields there.
func (g *Glossary) Check(ours []Term, here, there string) error {
	if g.checked == [2]int{len(g.terms), len(ours)} {
		return nil
	}
	for _, t := range ours {
		differs := func(theirs Term) bool {
			return theirs.IsCommand == t.IsCommand && theirs.Name == t.Name && theirs.Fingerprint != t.Fingerprint
		}
		if slices.ContainsFunc(g.terms, differs) {
			return fmt.Errorf("%w: the %s %s has other fields %s than %s", netclock.ErrVersion, t.Role(), t.Name, here, there)
		}
	}
	g.checked = [2]int{len(g.terms), len(ours)}
	return nil
}
