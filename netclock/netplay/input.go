package netplay

import (
	"fmt"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plain"
	"github.com/ebitempo/ebitempo/netclock/predict"
)

type repeater[I any] interface{ Repeat() I }

// An input is a game's, beside its encoding. That of the zero I is empty.
type input[I any] struct {
	value   I
	encoded string
}

// newInput returns what every other peer will get, should the encoding round.
func newInput[I any](value I) (in input[I], err error) {
	if reflect.ValueOf(&value).Elem().IsZero() {
		return in, nil
	}
	data, err := plain.AppendSmall(nil, &value)
	if err != nil {
		return in, err
	}
	if len(data) > predict.MaxInputSize {
		return in, fmt.Errorf("%w: an input of %d bytes, limit %d; send large things as commands", netclock.ErrTooLarge, len(data), predict.MaxInputSize)
	}
	if err := in.UnmarshalBinary(data); err != nil {
		return input[I]{}, fmt.Errorf("%w: an input does not come back from its encoding: %w", ErrType, err)
	}
	return in, nil
}

func (in input[I]) AppendBinary(b []byte) ([]byte, error) { return append(b, in.encoded...), nil }

// UnmarshalBinary needs a zero input.
func (in *input[I]) UnmarshalBinary(data []byte) error {
	in.encoded = string(data)
	if len(data) == 0 {
		return nil
	}
	return plain.DecodeSmall(data, &in.value)
}

// Repeat returns what stands in for the next input.
func (in *input[I]) Repeat() input[I] {
	own, hasTaps := any(&in.value).(repeater[I])
	if !hasTaps || in.encoded == "" {
		return *in
	}
	repeated, _ := newInput(own.Repeat()) // one that cannot be sent is the zero input
	return repeated
}

func (p *Player[I]) input() input[I] { return input[I]{p.Input, p.encoded} }

func (p *Player[I]) setInput(in input[I], missing bool) {
	p.Input, p.encoded, p.Missing = in.value, in.encoded, missing
	p.lateBy, p.viewAge = 0, 0
}

// guessNext moves a player on to what is expected of them in the next tick.
func (p *Player[I]) guessNext() {
	last := p.input()
	p.setInput(last.Repeat(), p.Missing)
}

func (r *Rules[W, I]) isLegal(value I) bool { return r.Legal == nil || r.Legal(value) }

// give sets a player's input, unless it is illegal.
func (r *Rules[W, I]) give(p *Player[I], in input[I], missing bool) {
	if !r.isLegal(in.value) {
		in, missing = input[I]{}, true
	}
	p.setInput(in, missing)
}

// giveTimed is give for an input that package predict has carried.
func (r *Rules[W, I]) giveTimed(p *Player[I], in predict.Input[input[I]], tick netclock.Tick, rate netclock.Rate) {
	r.give(p, in.Value, in.Missing)
	if !p.Missing {
		p.lateBy = rate.Ticks(in.Age + rate.TickLength()/2)
		p.viewAge = viewAge(tick, in.View)
	}
}
