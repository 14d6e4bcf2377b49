// Package version1 reads the game's values in a replay of version 1, which are CBOR. Nothing here may change.
package version1

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// The options are constant and valid.
var (
	decoder, _ = cbor.DecOptions{MaxArrayElements: 1 << 25, MaxMapPairs: 1 << 25, MaxNestedLevels: 64, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	encoder, _ = cbor.EncOptions{
		Sort: cbor.SortBytewiseLexical, NilContainers: cbor.NilContainerAsEmpty, Time: cbor.TimeRFC3339NanoUTC, InfConvert: cbor.InfConvertNone,
	}.EncMode()
)

// selfEncoding is a pointer to a whole value that brings its own encoding, and marshaling one to a field that does.
type (
	selfEncoding interface {
		encoding.BinaryAppender
		encoding.BinaryUnmarshaler
	}
	marshaling interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
)

func pointerImplements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// Decode fills a zero value.
func Decode[T any](data []byte, value *T) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an UnmarshalBinary of %s has panicked: %v", reflect.TypeFor[T](), cause)
		}
	}()
	if own, ok := any(value).(selfEncoding); ok {
		return own.UnmarshalBinary(data)
	}
	return decoder.Unmarshal(data, value)
}

// DecodeInput is Decode for an input. One that is a struct of exported fields is an array of those.
func DecodeInput[T any](data []byte, value *T) error {
	v := reflect.ValueOf(value).Elem()
	if _, own := any(value).(selfEncoding); own || v.Kind() != reflect.Struct {
		return Decode(data, value)
	}
	for _, field := range v.Fields() {
		if !field.CanSet() {
			return Decode(data, value)
		}
	}
	var encoded []cbor.RawMessage
	err := decoder.Unmarshal(data, &encoded)
	if err == nil && len(encoded) != v.NumField() {
		return fmt.Errorf("%d fields, want %d", len(encoded), v.NumField())
	}
	for i := range encoded {
		err = errors.Join(err, decoder.Unmarshal(encoded[i], v.Field(i).Addr().Interface()))
	}
	return err
}

// AreAlike reports whether two worlds differ only in what version 1 did not keep, such as a time's zone.
func AreAlike[T any](a, b *T) bool {
	if _, own := any(a).(selfEncoding); own {
		return false
	}
	first, err := encoder.Marshal(a)
	second, _ := encoder.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}
