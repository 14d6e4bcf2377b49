package netsim

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

// ErrProfile is a Profile with a value out of range, or an unknown name for one.
var ErrProfile = errors.New("netsim: bad profile")

// A Profile describes a network between one client and its host. The zero Profile is perfect.
type Profile struct {
	Name string
	Up   Direction // from the client to the host
	Down Direction

	// Trace adds measured delays and losses to Up and Down, from TraceStart into it.
	Trace      *Trace
	TraceStart time.Duration
}

// A Direction describes what happens to packets going one way. Shares run from
// 0 to 1, and durations from 0 to 24 h.
type Direction struct {
	// Every packet takes Delay, plus an exponentially distributed extra whose mean
	// is Jitter. Each draws its own, so packets sent close together change places.
	Delay, Jitter time.Duration
	// Spikes is the share of packets that take a further SpikeMin to SpikeMax.
	Spikes             float64
	SpikeMin, SpikeMax time.Duration

	// Loss is the share of packets lost. Above 1, LossBurst is the mean number lost in a row.
	Loss, LossBurst float64
	// Duplicate is the share of packets that arrive twice.
	Duplicate float64
	// Reorder is the chance that a packet waits, up to 500 ms, for the next to overtake it.
	Reorder float64

	// MTU is the largest payload that gets through; 0 for no limit.
	MTU int
	// Bandwidth is in bits per second, with 28 bytes of headers to a packet; 0 for no
	// limit. A packet that would wait longer than Queue is lost; 0 means 100 ms.
	Bandwidth int
	Queue     time.Duration

	Episodes []Episode
}

// An Episode is a spell of trouble for the packets sent during it.
type Episode struct {
	// It begins Start after the profile was set, lasts for Length, and comes again after Every, if that is set.
	Start, Length, Every time.Duration

	Delay time.Duration // added, as by a queue or a longer route
	Drop  bool          // an outage
	Hold  bool          // packets wait for its end, and then leave together
}

// Symmetric returns a profile that treats both directions alike.
func Symmetric(d Direction) Profile { return Profile{Up: d, Down: d} }

// Validate returns an ErrProfile that names each value out of range.
func (p Profile) Validate() error {
	return errors.Join(p.Up.validate("Up."), p.Down.validate("Down."), within("TraceStart", p.TraceStart, 0, maxTraceLength))
}

func (d Direction) validate(prefix string) error {
	const day = 24 * time.Hour
	err := errors.Join(
		within(prefix+"Delay", d.Delay, 0, day), within(prefix+"Jitter", d.Jitter, 0, day),
		within(prefix+"Spikes", d.Spikes, 0, 1),
		within(prefix+"SpikeMin", d.SpikeMin, 0, day), within(prefix+"SpikeMax", d.SpikeMax, d.SpikeMin, day),
		within(prefix+"Loss", d.Loss, 0, 1), within(prefix+"LossBurst", d.LossBurst, 0, 1e6),
		within(prefix+"Duplicate", d.Duplicate, 0, 1), within(prefix+"Reorder", d.Reorder, 0, 1),
		within(prefix+"MTU", d.MTU, 0, maxPacketSize), within(prefix+"Bandwidth", int64(d.Bandwidth), 0, 1e12),
		within(prefix+"Queue", d.Queue, 0, day),
	)
	for i, e := range d.Episodes {
		name := fmt.Sprintf("%sEpisodes[%d].", prefix, i)
		err = errors.Join(err, within(name+"Start", e.Start, 0, day), within(name+"Length", e.Length, 0, day),
			within(name+"Every", e.Every, 0, day), within(name+"Delay", e.Delay, 0, day))
	}
	return err
}

func within[T cmp.Ordered](name string, value, lowest, highest T) error {
	return setting.Check(ErrProfile, name, value, lowest, highest)
}
