package turn

import (
	"fmt"
	"reflect"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// MaxInputSize is the most bytes in an input's encoding.
const MaxInputSize = 64

// A Repeater is an input with taps.
type Repeater[I any] interface{ Repeat() I }

// An Input is a game's, beside its encoding. That of the zero I is empty.
// The game's methods run as one is made, so that it can then be handled under a lock.
type Input[I any] struct {
	Value I
	Data  string
	held  *Input[I] // what repeats of it; nil if all of it does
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

func planOf[I any]() plan.Plan[I] {
	p, _ := plan.For[I](&catalog) // CheckInput has the error
	return p
}

// NewInput returns what every other peer will get, should the encoding round.
func NewInput[I any](value I) (in Input[I], err error) {
	if err := in.Set(value); err != nil {
		return Input[I]{}, err
	}
	if len(in.Data) > MaxInputSize {
		return Input[I]{}, fmt.Errorf("%w: an input of %d bytes, limit %d; send large things as commands", netclock.ErrTooLarge, len(in.Data), MaxInputSize)
	}
	return in, nil
}

// Set is NewInput for any size. It needs a zero input.
func (in *Input[I]) Set(value I) error {
	data, err := encode(&value)
	if err != nil {
		return err
	}
	if err := in.UnmarshalBinary(data); err != nil {
		return fmt.Errorf("%w: an input does not come back from its encoding: %w", plan.ErrType, err)
	}
	return nil
}

func encode[I any](value *I) ([]byte, error) {
	if reflect.ValueOf(value).Elem().IsZero() {
		return nil, nil
	}
	return planOf[I]().Append(nil, value)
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
	err := planOf[I]().Decode(data, &value, 1<<10)
	in.Value = value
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
	value := in.Value
	if own, ok := any(&value).(Repeater[I]); ok {
		value = own.Repeat()
	}
	planOf[I]().ClearTaps(&value)
	data, _ := encode(&value)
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

// Allow returns an action, or a missing one in place of an illegal one.
func (isLegal Judge[I]) Allow(a Action[I]) Action[I] {
	if isLegal != nil && !isLegal(a.Value) {
		return Action[I]{Missing: true}
	}
	return a
}
