package predict

import "github.com/ebitempo/ebitempo/netclock"

// A Timeline names one of a loop's two.
type Timeline int

// The timelines.
const (
	Predicted Timeline = iota
	Interpolated
)

// Schedule is [netclock.Clock.Schedule] for one of the loop's timelines. The callback comes once,
// whatever is replayed: before the first full step of its tick, or in the frame in which the
// interpolated timeline reaches it. On a host both are the tick itself.
func (l *Loop) Schedule(timeline Timeline, tick netclock.Tick, callback func(late netclock.Tick)) (cancel func()) {
	return l.agendas[timeline].Add(l.clock.Match(), tick, callback)
}
