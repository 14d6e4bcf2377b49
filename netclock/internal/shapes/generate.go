package shapes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// A Generated link has a random shape and random troubles.
type Generated struct {
	Link
	Drift  float64 // of the client's crystal, in ppm
	Traits string
}

// A layer changes the delays so far.
type layer func(t float64, delays *[2]float64)

// dice decide what a link is, and then each packet's share of it.
type dice struct{ *rand.Rand }

func (d dice) chance(share float64) bool         { return d.Float64() < share }
func (d dice) between(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// Each noise is at least 0, and its deviation about 1.
var noises = []struct {
	name string
	draw func(dice) float64
}{
	{"exponential", func(d dice) float64 { return d.ExpFloat64() }},
	{"normal", func(d dice) float64 { return max(4+d.NormFloat64(), 0) }},
	{"log-normal", func(d dice) float64 { return math.Exp(0.7 * d.NormFloat64()) }},
	{"gamma", func(d dice) float64 { return (d.ExpFloat64() + d.ExpFloat64() + d.ExpFloat64()) / math.Sqrt(3) }},
	{"slots", func(d dice) float64 { return 3.5 * d.Float64() }},
	{"Pareto", func(d dice) float64 { return min(math.Pow(1-d.Float64(), -0.6)-1, 100) }},
}

// troubles are applied in this order, each with its chance.
var troubles = []struct {
	name   string
	chance float64
	layer  func(dice) layer
}{
	{"asymmetry", 0.1, asymmetry}, {"spikes", 0.3, spikes}, {"wander", 0.25, wander},
	{"queue", 0.3, queue}, {"queue", 0.1, queue}, {"reroutes", 0.25, reroutes},
	{"halved round trips", 0.15, halved}, {"whole ms", 0.1, wholeMilliseconds},
	{"outage", 0.2, outage}, {"loss", 0.6, loss},
}

// Generate returns the link of a seed. Its queues and outages begin after the join, and within three minutes.
func Generate(seed uint64) Generated {
	d := dice{rand.New(rand.NewPCG(seed, 4))}
	floor, drift := d.between(2*ms, 120*ms), 200*d.Float64()-100
	kinds, scale := [2]int{d.IntN(len(noises))}, d.between(0.2*ms, 12*ms)
	kinds[1] = kinds[0]
	scales, traits := [2]float64{scale, scale}, []string{fmt.Sprintf("%s of %.1f ms", noises[kinds[0]].name, scale/ms)}
	if d.chance(0.35) {
		kinds[1], scales[1] = d.IntN(len(noises)), scale*d.between(0.2, 1.5)
		traits[0] += fmt.Sprintf(" up, %s of %.1f ms down", noises[kinds[1]].name, scales[1]/ms)
	}
	var layers []layer
	for _, trouble := range troubles {
		if d.chance(trouble.chance) {
			layers, traits = append(layers, trouble.layer(d)), append(traits, trouble.name)
		}
	}
	link := func(t float64) (delays [2]float64) {
		for way := range delays {
			delays[way] = floor + scales[way]*noises[kinds[way]].draw(d)
		}
		for _, apply := range layers {
			apply(t, &delays)
		}
		return delays
	}
	return Generated{link, drift, strings.Join(traits, ", ")}
}

func asymmetry(d dice) layer {
	extra := d.between(0.2*ms, 4*ms)
	return func(_ float64, delays *[2]float64) { delays[0] += extra }
}

func spikes(d dice) layer {
	share, size := d.between(0.01, 0.3), d.between(10*ms, 200*ms)
	return func(_ float64, delays *[2]float64) {
		for way := range delays {
			if d.chance(share) {
				delays[way] += size * d.ExpFloat64()
			}
		}
	}
}

// wander lifts each direction by the size of a slow random walk, as a radio's changing rate does.
func wander(d dice) layer {
	size, memory := d.between(0.5*ms, 10*ms), d.between(1, 30)
	last, walks := 0.0, [2]float64{d.NormFloat64(), d.NormFloat64()}
	return func(t float64, delays *[2]float64) {
		kept := math.Exp((last - t) / memory)
		last = t
		for way := range walks {
			walks[way] = kept*walks[way] + math.Sqrt(1-kept*kept)*d.NormFloat64()
			delays[way] += size * math.Abs(walks[way])
		}
	}
}

func queue(d dice) layer {
	start, length, period := d.between(10, 120), d.between(5, 200), d.between(3, 60)
	every := length * d.between(1.2, 6)
	sizes, form := [2]float64{d.between(5*ms, 300*ms), d.between(5*ms, 100*ms)}, d.IntN(4)
	if d.chance(0.6) {
		sizes[d.IntN(2)] = 0
	}
	return func(t float64, delays *[2]float64) {
		if t < start || math.Mod(t-start, every) > length {
			return
		}
		for way, size := range sizes {
			turns := t / period * (1 + 0.6*float64(way))
			delays[way] += size * [...]float64{1, math.Mod(turns, 1), 0.6 + 0.4*math.Sin(2*math.Pi*turns), 0.3 + 0.7*d.ExpFloat64()}[form]
		}
	}
}

// reroutes are alike both ways, or else as lopsided as they happen to be.
func reroutes(d dice) layer {
	size, gap, evenShare := d.between(3*ms, 60*ms), d.between(10, 120), d.Float64()
	next, extra := 0.0, [2]float64{}
	return func(t float64, delays *[2]float64) {
		if t >= next {
			extra[0] = size * d.Float64()
			extra[1] = extra[0]
			if next > 0 && !d.chance(evenShare) {
				extra[1] = size * d.Float64()
			}
			next = t + gap*(0.5+d.Float64())
		}
		delays[0] += extra[0]
		delays[1] += extra[1]
	}
}

// halved is a trace that knows only round trips.
func halved(dice) layer {
	return func(_ float64, delays *[2]float64) {
		half := (delays[0] + delays[1]) / 2
		*delays = [2]float64{half, half}
	}
}

func wholeMilliseconds(dice) layer {
	return func(_ float64, delays *[2]float64) {
		*delays = [2]float64{math.Round(delays[0]/ms) * ms, math.Round(delays[1]/ms) * ms}
	}
}

func outage(d dice) layer {
	start, length := d.between(10, 150), d.between(1, 40)
	return func(t float64, delays *[2]float64) {
		if start < t && t < start+length {
			*delays = [2]float64{math.NaN(), math.NaN()}
		}
	}
}

func loss(d dice) layer {
	share := d.between(0.002, 0.2)
	return func(_ float64, delays *[2]float64) {
		for way := range delays {
			if d.chance(share) {
				delays[way] = math.NaN()
			}
		}
	}
}
