package netclock

import "github.com/ebitempo/ebitempo/netclock/internal/core/stable"

// A PhysicsFactor is the number of Updates that a step stands for. It lets
// movement code written as "2 px per Update" keep its speed inside a tick.
// Speeds stay in their old unit, px per Update, throughout. Its methods give the same bits on every processor.
type PhysicsFactor float64

// Velocity returns the distance covered at v per Update: x += p.Velocity(v).
func (p PhysicsFactor) Velocity(v float64) float64 { return float64(v * float64(p)) }

// Damping returns what "v *= keep" in every Update amounts to: v *= p.Damping(0.9).
func (p PhysicsFactor) Damping(keep float64) float64 { return stable.Pow(keep, float64(p)) }

// Accelerate returns the position and velocity that "v += a; x += v" in every
// Update leads to. Scaling the two lines one by one would lower every jump.
func (p PhysicsFactor) Accelerate(x, v, a float64) (newX, newV float64) {
	n := float64(p)
	// The conversions forbid fused multiply-add.
	return x + float64(v*n) + float64(a*n*(n+1)/2), v + float64(a*n)
}
