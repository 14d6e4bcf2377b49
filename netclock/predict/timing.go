package predict

import (
	"fmt"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// A Timing is where both timelines stand at one moment: in a step, or between frames.
type Timing struct {
	// Position is the predicted timeline. In a step, it is where the step ends.
	netclock.Position
	// Interpolated is the interpolated timeline. On a client its tick is below the predicted one.
	Interpolated netclock.Position
	// Lead is how far the prediction is ahead of the host, and Delay how far the interpolated timeline is behind.
	// By default a tick's input is read as that tick begins, and the position is then a tick short of Lead.
	Lead, Delay time.Duration

	// Partial is set while Fraction is below 1. The next frame undoes a partial step, so keep nothing of it.
	Partial bool
	// Batch is the number of ticks that the step covers; 1 for a partial one.
	// Between frames, it is the number that the last frame moved on by, and at least 1.
	Batch int
	// Index counts the frame's steps from 1, and keeps its value until the next frame.
	Index int
	// CatchUp is a host's netclock.Step.CatchUp.
	CatchUp bool

	// InStep is set in a step. The fields below it are zero elsewhere.
	InStep bool
	// From is the tick at whose end the step begins.
	From    netclock.Tick
	Delta   time.Duration
	Physics netclock.PhysicsFactor
	// First and Final mark the first and the last step of the frame.
	First, Final bool
	// FinalFull marks the step that ends on the newest full tick.
	FinalFull bool
	// FirstTime marks a full step past every tick predicted before. Sounds and effects hang on it.
	FirstTime bool
	// Corrected marks a step that begins from a state of the host's which is not, or may not be, the predicted one.
	Corrected bool
}

// String returns one line for a log, such as "tick 102@0.20 step 2 from 101 partial final, interpolated 96@0.50, lead 50ms, delay 57ms".
func (s Timing) String() string {
	words := []string{"tick", format(s.Position)}
	if s.InStep {
		words = append(words, fmt.Sprintf("step %d from %d", s.Index, s.From))
	}
	if s.Batch > 1 {
		words = append(words, fmt.Sprintf("batch %d", s.Batch))
	}
	for _, flag := range []struct {
		name string
		set  bool
	}{
		{"partial", s.Partial}, {"first", s.First}, {"final", s.Final},
		{"final-full", s.FinalFull}, {"first-time", s.FirstTime}, {"catch-up", s.CatchUp},
	} {
		if flag.set {
			words = append(words, flag.name)
		}
	}
	return fmt.Sprintf("%s, interpolated %s, lead %v, delay %v",
		strings.Join(words, " "), format(s.Interpolated), s.Lead.Round(time.Millisecond), s.Delay.Round(time.Millisecond))
}

func format(p netclock.Position) string {
	if p.Fraction == 1 {
		return fmt.Sprint(p.Tick)
	}
	return fmt.Sprintf("%d@%.2f", p.Tick, p.Fraction)
}

func whole(tick netclock.Tick) netclock.Position { return netclock.Position{Tick: tick, Fraction: 1} }
