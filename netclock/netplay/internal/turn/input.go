package turn

import (
	"fmt"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// MaxInputSize is the most bytes in an input's encoding, and MaxPartySize in those of all at one machine.
const (
	MaxInputSize = 64
	MaxPartySize = 126
)

// A Repeater is an input with taps.
type Repeater[I any] interface{ Repeat() I }

// An Input is a game's, beside its encoding. That of the zero I is empty.
// The game's methods run as one is made, so that it can then be handled under a lock.
type Input[I any] struct {
	Value I
	// More has those of the seat's guests, by their slots, up to the last that is not zero. Their encodings follow that of Value.
	More []I
	Data string
	held *Input[I] // what repeats of it; nil if all of it does
}

// An input has no interfaces and nothing shared, so one catalog serves every game.
var catalog plan.Catalog

// CheckInput returns why a type cannot be an input, and otherwise its fingerprint.
func CheckInput[I any]() (fingerprint uint64, err error) {
	p, err := plan.For[I](&catalog)
	return p.Fingerprint(), err
}

// CheckInputSize returns an error if an input of a type that has passed CheckInput could be too large.
func CheckInputSize[I any]() error {
	switch size := planOf[I]().MostSize(); {
	case size == plan.Unbounded:
		return fmt.Errorf("%w: the input %s has no largest size; keep it to numbers, bools and arrays, and send the rest as commands", plan.ErrType, reflect.TypeFor[I]())
	case size > MaxInputSize:
		return fmt.Errorf("%w: the input %s can take %d bytes, limit %d; an int counts as 9, and an int16 as 2", plan.ErrType, reflect.TypeFor[I](), size, MaxInputSize)
	}
	return nil
}

// CheckPartySize returns an error if the inputs of so many players could be too large together.
func CheckPartySize[I any](players int) error {
	if size := planOf[I]().MostSize(); players*size > MaxPartySize {
		return fmt.Errorf("%w: %d inputs of %d bytes at one machine, limit %d", netclock.ErrTooLarge, players, size, MaxPartySize)
	}
	return nil
}

// Of returns the input of a guest, or with 0 that of the first player.
func (in *Input[I]) Of(slot int) (value I) {
	switch {
	case slot == 0:
		return in.Value
	case slot <= len(in.More):
		return in.More[slot-1]
	}
	return value
}

func planOf[I any]() plan.Plan[I] {
	p, _ := plan.For[I](&catalog) // CheckInput has the error
	return p
}

// NewInput returns what every other peer will get, should the encoding round.
func NewInput[I any](value I, more ...I) (in Input[I], err error) {
	if err := in.Set(value, more...); err != nil {
		return Input[I]{}, err
	}
	if limit := min((1+len(in.More))*MaxInputSize, MaxPartySize); len(in.Data) > limit {
		return Input[I]{}, fmt.Errorf("%w: an input of %d bytes, limit %d; send large things as commands", netclock.ErrTooLarge, len(in.Data), limit)
	}
	return in, nil
}

// Set is NewInput for any size. It needs a zero input.
func (in *Input[I]) Set(value I, more ...I) error {
	data, err := encode(&value, more)
	if err != nil {
		return err
	}
	if err := in.UnmarshalBinary(data); err != nil {
		return fmt.Errorf("%w: an input does not come back from its encoding: %w", plan.ErrType, err)
	}
	return nil
}

func isZero[I any](value *I) bool { return reflect.ValueOf(value).Elem().IsZero() }

func encode[I any](value *I, more []I) (data []byte, err error) {
	for len(more) > 0 && isZero(&more[len(more)-1]) {
		more = more[:len(more)-1]
	}
	if len(more) == 0 && isZero(value) {
		return nil, nil
	}
	data, err = planOf[I]().Append(nil, value)
	for i := 0; i < len(more) && err == nil; i++ {
		data, err = planOf[I]().Append(data, &more[i])
	}
	return data, err
}

// A Parser fills a zero input from its bytes.
type Parser[I any] func(in *Input[I], data []byte) error

// AppendBinary is for package predict.
func (in Input[I]) AppendBinary(b []byte) ([]byte, error) { return append(b, in.Data...), nil }

// UnmarshalBinary needs a zero input.
func (in *Input[I]) UnmarshalBinary(data []byte) error {
	if err := in.decode(data); err != nil {
		return err
	}
	in.findHeld()
	return nil
}

func (in *Input[I]) decode(data []byte) error {
	in.Data = string(data)
	if len(data) == 0 {
		return nil
	}
	var value I // or else the whole input would move to the heap
	rest, err := planOf[I]().DecodeFirst(data, &value, 1<<10)
	for in.Value = value; err == nil && len(rest) > 0; in.More = append(in.More, value) {
		if len(in.More) == MaxGuests {
			return wire.ErrMalformed
		}
		rest, err = planOf[I]().DecodeFirst(rest, &value, 1<<10)
	}
	return err
}

// findHeld looks two ticks ahead: a host needs what stands in for an input, and what its clients expect after that.
func (in *Input[I]) findHeld() {
	if in.held = in.repeated(); in.held != nil {
		in.held.held = in.held.repeated()
	}
}

// repeated calls the game's Repeat and clears the taps. It returns nil if that changes nothing. What cannot be sent is the zero input.
func (in *Input[I]) repeated() *Input[I] {
	_, hasMethod := any((*I)(nil)).(Repeater[I])
	if in.Data == "" || (!hasMethod && !planOf[I]().HasTaps()) {
		return nil
	}
	values := append([]I{in.Value}, in.More...)
	for i := range values {
		if own, ok := any(&values[i]).(Repeater[I]); ok {
			values[i] = own.Repeat()
		}
		planOf[I]().ClearTaps(&values[i])
	}
	data, _ := encode(&values[0], values[1:])
	if string(data) == in.Data {
		return nil
	}
	held := new(Input[I])
	if held.decode(data) != nil {
		*held = Input[I]{}
	}
	return held
}

// HasTap reports whether any of the input does not repeat.
func (in *Input[I]) HasTap() bool { return in.held != nil }

// Repeat returns what stands in for the next input.
func (in *Input[I]) Repeat() Input[I] {
	if in.held == nil {
		return *in
	}
	return *in.held
}

// An Action is what one player does in one tick.
type Action[I any] struct {
	Input[I]
	Missing bool
	LateBy  netclock.Tick // since the tick that the input was meant for
	ViewAge int64         // how long before this tick the world was that they saw, in ViewSteps; 0 if unknown
}

// ViewSteps is the number of parts in which a tick is counted for lag compensation.
const ViewSteps = 64

// Equal reports whether Step could not tell two actions apart.
func (a *Action[I]) Equal(b *Action[I]) bool {
	return a.Data == b.Data && a.Missing == b.Missing && a.LateBy == b.LateBy && a.ViewAge == b.ViewAge
}

// GuessNext moves an action on to what is expected in the next tick. It may call the game's Repeat.
func (a *Action[I]) GuessNext() {
	*a = Action[I]{Input: a.Repeat(), Missing: a.Missing}
	if a.HasTap() { // the game's Repeat changes an input anew in each tick
		a.findHeld()
	}
}

// A Judge is a game's Rules.Legal, or nil.
type Judge[I any] func(I) bool

// Allow returns an action, or a missing one in place of an illegal one. One with guests' inputs is left for Part to judge, so that no player costs another theirs.
func (isLegal Judge[I]) Allow(a Action[I]) Action[I] {
	if isLegal != nil && len(a.More) == 0 && !isLegal(a.Value) {
		return Action[I]{Missing: true}
	}
	return a
}

// Part returns what one of a seat's players does in an action that has been allowed.
func (isLegal Judge[I]) Part(a *Action[I], slot int) (value I, isMissing bool) {
	if isLegal != nil && len(a.More) > 0 && !isLegal(a.Of(slot)) {
		return value, true
	}
	return a.Of(slot), a.Missing
}
