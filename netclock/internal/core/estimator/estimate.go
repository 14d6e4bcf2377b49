package estimator

import "time"

// A Sample is one answered ping.
type Sample struct {
	Sent, Received time.Duration // local time
	Host           time.Duration // the host's stamp
}

// A Line gives host time as a function of local time.
type Line struct {
	Local, Host time.Duration // one point on the line
	Drift       float64       // how much faster host time runs: 1e-6 is 1 ppm
}

// At returns the host time at a local time.
func (l Line) At(local time.Duration) time.Duration {
	elapsed := local - l.Local
	return l.Host + elapsed + time.Duration(float64(elapsed)*l.Drift)
}

// An Estimate is the best guess at host time, between two limits that move apart as time passes.
type Estimate struct {
	Line
	Earliest, Latest Line
}

// Bound returns how far from the truth a reading of host time can be.
func (e Estimate) Bound(local, reading time.Duration) time.Duration {
	return max((reading - e.Earliest.At(local)).Abs(), (e.Latest.At(local) - reading).Abs())
}
