package arena

import (
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// Sizes, in px.
const (
	ShipRadius = 11
	ShotRange  = 260
)

const (
	// Movement is per Update at 60 TPS, as a game without ticks would have it.
	thrust, drag, turnRate = 0.34, 0.91, 0.16

	reloadTime, downTime, shieldTime = 700 * time.Millisecond, 1500 * time.Millisecond, 2 * time.Second
)

// An Input is what a player does in one tick.
type Input struct {
	X, Y int8 // -127 to 127
	Fire bool
}

// Steer returns the input for a direction. One that is longer than 1 is cut to that.
func Steer(direction Vec) Input {
	direction = direction.Times(127 / max(direction.length(), 1))
	return Input{X: int8(direction.X), Y: int8(direction.Y)}
}

// Repeat returns what goes on while no input comes: the steering, and no shot.
func (in Input) Repeat() Input {
	in.Fire = false
	return in
}

// A Ship is what a player flies.
type Ship struct {
	At       Vec `netplay:"glide,teleport=150"`
	Velocity Vec
	Angle    float64 `netplay:"angle"`
	// The time left until it can fire, until it is back, and until it can be hurt.
	Reload, Down time.Duration
	// It leaps up as the ship comes back, so the ship is not seen on its way even from near its home.
	Shield         time.Duration `netplay:"glide,teleport=5e8"`
	Home           Vec
	Shots, Crashes uint32
}

// A span is the tick that a ship moves through.
type span struct {
	End     float64 // simulation time, in seconds
	Delta   time.Duration
	Physics netclock.PhysicsFactor
}

// Flying reports whether the ship is in the arena.
func (s Ship) Flying() bool { return s.Down == 0 }

// Vulnerable reports whether anything can hurt it.
func (s Ship) Vulnerable() bool { return s.Flying() && s.Shield == 0 }

// Aim returns where a shot would end.
func (s Ship) Aim() Vec { return s.At.Plus(Polar(ShotRange, s.Angle)) }

// move returns the ship after a tick.
func (s Ship) move(in Input, step span) Ship {
	s.Reload, s.Shield = max(s.Reload-step.Delta, 0), max(s.Shield-step.Delta, 0)
	if !s.Flying() {
		if s.Down = max(s.Down-step.Delta, 0); s.Flying() {
			s.At, s.Velocity, s.Angle, s.Shield = s.Home, Vec{}, Center.Minus(s.Home).angle(), shieldTime
		}
		return s
	}
	push := Vec{float64(in.X), float64(in.Y)}
	if push != (Vec{}) {
		most := step.Physics.Velocity(turnRate)
		s.Angle = math.Remainder(s.Angle+min(max(turn(s.Angle, push.angle()), -most), most), 2*math.Pi)
	}
	push = push.Times(thrust / max(push.length(), 127))
	s.At.X, s.Velocity.X = fly(s.At.X, s.Velocity.X, push.X, Width, step.Physics)
	s.At.Y, s.Velocity.Y = fly(s.At.Y, s.Velocity.Y, push.Y, Height, step.Physics)
	if in.Fire && s.Reload == 0 {
		s.Reload = reloadTime
		s.Shots++
	}
	if _, gap := HazardsAt(step.End).away(s.At); gap < ShipRadius && s.Vulnerable() {
		s.crash()
	}
	return s
}

func fly(x, v, a, size float64, physics netclock.PhysicsFactor) (float64, float64) {
	x, v = physics.Accelerate(x, float64(v*physics.Damping(drag)), a)
	if inside := min(max(x, ShipRadius), size-ShipRadius); inside != x {
		return inside, 0
	}
	return x, v
}

func (s *Ship) crash() {
	s.Down, s.Velocity = downTime, Vec{}
	s.Crashes++
}
