// Package match is the demo's netcode: a host that is the authority, and a client that predicts.
//
// The host sends a whole World as an unreliable message, and the roster of names as a
// reliable one. A client sends its name, and package predict carries its inputs.
package match

import (
	"encoding/binary"
	"strings"
	"unicode"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
)

const (
	maxNameLength      = 12
	snapshotsPerSecond = 30
)

// CleanName makes any bytes a short name in plain text: no control codes, and nothing that stacks or flips text.
func CleanName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if !unicode.IsPrint(r) || unicode.IsMark(r) || r == unicode.ReplacementChar {
			return -1
		}
		return r
	}, name[:min(len(name), 1024)])
	letters := []rune(strings.Join(strings.Fields(plain), " "))
	if len(letters) == 0 {
		return "Pilot"
	}
	return strings.TrimSpace(string(letters[:min(len(letters), maxNameLength)]))
}

// A Roster holds the name of each seat.
type Roster [arena.MaxPlayers]string

func (r Roster) encode() []byte { return []byte(strings.Join(r[:], "\n")) }

func decodeRoster(data []byte) (r Roster) {
	for seat, name := range strings.SplitN(string(data), "\n", len(r)) {
		r[seat] = CleanName(name)
	}
	return r
}

func encodeWorld(w *arena.World) []byte {
	data, _ := binary.Append(nil, binary.BigEndian, w) // a World has a fixed size
	return data
}

func decodeWorld(data []byte) (w arena.World, ok bool) {
	_, err := binary.Decode(data, binary.BigEndian, &w)
	return w, err == nil && w.Winner < arena.MaxPlayers
}

// Seconds returns a position on a timeline as the arena counts time.
func Seconds(p netclock.Position, rate netclock.Rate) float64 { return p.Float() / float64(rate) }
