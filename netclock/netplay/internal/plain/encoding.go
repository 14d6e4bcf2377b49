// Package plain encodes, copies and compares a game's own types.
package plain

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/fxamacker/cbor/v2"
)

// ErrType is a type or a value that cannot be sent.
var ErrType = errors.New("netplay: a type cannot be sent")

// The options are constant and valid.
var (
	exactEncoder, _     = encoderOptions(cbor.NilContainerAsNull).UserBufferEncMode()
	canonicalEncoder, _ = encoderOptions(cbor.NilContainerAsEmpty).UserBufferEncMode()
	decoder, _          = cbor.DecOptions{
		MaxArrayElements: 1 << 25, MaxMapPairs: 1 << 25, MaxNestedLevels: 64, UTF8: cbor.UTF8DecodeInvalid,
	}.DecMode()
)

// encoderOptions keeps each float's width, so that a change of one moves no other byte.
func encoderOptions(nils cbor.NilContainersMode) cbor.EncOptions {
	return cbor.EncOptions{
		Sort: cbor.SortBytewiseLexical, NilContainers: nils, Time: cbor.TimeRFC3339NanoUTC,
		NaNConvert: cbor.NaNConvertNone, InfConvert: cbor.InfConvertNone,
	}
}

// selfEncoding is a pointer to a type that brings its own encoding.
type selfEncoding interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// Append adds a value's encoding.
func Append[T any](b []byte, value *T) ([]byte, error) { return appendWith(exactEncoder, b, value) }

// AppendCanonical is Append for comparing. It takes a nil slice or map for an empty one, as many a Clone does.
func AppendCanonical[T any](b []byte, value *T) ([]byte, error) {
	return appendWith(canonicalEncoder, b, value)
}

func appendWith[T any](encoder cbor.UserBufferEncMode, b []byte, value *T) (encoded []byte, err error) {
	if own, ok := any(value).(selfEncoding); ok {
		encoded, err = own.AppendBinary(b)
	} else {
		buffer := bytes.NewBuffer(b)
		err = encoder.MarshalToBuffer(value, buffer)
		encoded = buffer.Bytes()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a %s does not encode: %w", ErrType, reflect.TypeFor[T](), err)
	}
	return encoded, nil
}

// Decode fills a zero value.
func Decode[T any](data []byte, value *T) (err error) {
	defer refusePanic[T](&err)
	if own, ok := any(value).(selfEncoding); ok {
		return own.UnmarshalBinary(data)
	}
	return decoder.Unmarshal(data, value)
}

// refusePanic keeps a game's decoder that trusts a length from letting one peer end the match for all.
func refusePanic[T any](err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("an UnmarshalBinary of %s has panicked: %v\n%s", reflect.TypeFor[T](), cause, debug.Stack())
	}
}

// AppendSmall is Append without the names of a struct's fields, for what goes in every datagram.
func AppendSmall[T any](b []byte, value *T) ([]byte, error) {
	fields, ok := fieldsOf(value)
	if !ok {
		return Append(b, value)
	}
	return Append(b, &fields)
}

// DecodeSmall reads what AppendSmall wrote.
func DecodeSmall[T any](data []byte, value *T) (err error) {
	fields, ok := fieldsOf(value)
	if !ok {
		return Decode(data, value)
	}
	defer refusePanic[T](&err)
	var encoded []cbor.RawMessage
	if err := decoder.Unmarshal(data, &encoded); err != nil {
		return err
	}
	if len(encoded) != len(fields) {
		return fmt.Errorf("%d fields, want %d", len(encoded), len(fields))
	}
	for i, field := range fields {
		err = errors.Join(err, decoder.Unmarshal(encoded[i], field))
	}
	return err
}

// fieldsOf returns a pointer to each field, or false if the value is no struct that consists of them.
func fieldsOf[T any](value *T) (pointers []any, ok bool) {
	v := reflect.ValueOf(value).Elem()
	if _, own := any(value).(selfEncoding); own || v.Kind() != reflect.Struct {
		return nil, false
	}
	pointers = make([]any, v.NumField())
	for i := range pointers {
		if !v.Field(i).CanSet() {
			return nil, false
		}
		pointers[i] = v.Field(i).Addr().Interface()
	}
	return pointers, true
}
