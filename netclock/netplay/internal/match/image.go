package match

import (
	"hash/crc32"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// An Image is a state as it is kept and compared. It is never changed, so any goroutine may read it.
type Image struct {
	Tick    netclock.Tick
	Players []byte // and then the tally
	World   *table.Image
}

// Sum returns its checksum.
func (im *Image) Sum() uint32 { return crc32.Update(im.World.Sum, crc32.IEEETable, im.Players) }

// Capture returns the state's image, which shares what it can with an earlier one. That may be nil.
func (s *State[W, I]) Capture(rules *Rules[W, I], like *Image) (*Image, error) {
	if like == nil {
		like = &Image{}
	}
	world, err := rules.Plan.Capture(s.World, like.World)
	if err != nil {
		return nil, err
	}
	if world.Size > rules.MaxStateSize {
		return nil, wire.TooLarge(uint64(world.Size), rules.MaxStateSize)
	}
	return &Image{s.Tick, append(turn.AppendPlayers(make([]byte, 0, len(like.Players)+8), s.Players), s.Ran...), world}, nil
}

// Restore replaces the state. The shelf may be nil.
func (s *State[W, I]) Restore(rules *Rules[W, I], im *Image, shelf *plan.Shelf) error {
	format := rules.Format()
	format.World = func(tally []byte, w *W, _ int) error {
		s.Ran = Tally(tally)
		return rules.Plan.Restore(im.World, w, rules.MaxStateSize, shelf)
	}
	s.Tick = im.Tick
	return s.DecodeAs(format, im.Players, len(im.Players))
}
