package plan

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// A tag is what a field's tag netplay says.
type tag struct {
	isLocal, isTap, isID bool
	style                motion
}

// A motion is the part of a tag that holds for all that the field contains.
type motion struct {
	glides    bool
	isByPlace bool
	turn      float64 // a whole one, for an angle
	teleport  float64
}

var errTagSpelling = errors.New("its tag must be written `netplay:\"…\"`")

func isLocal(f reflect.StructField) bool {
	t, _ := tagOf(f)
	return t.isLocal
}

func tagOf(f reflect.StructField) (t tag, err error) {
	text, isTagged := f.Tag.Lookup("netplay")
	if !isTagged && isMeantForUs(f.Tag) {
		return t, errTagSpelling
	}
	if text == "" {
		return t, nil
	}
	words := strings.Split(text, ",")
	for _, word := range words {
		if !t.add(word) {
			return tag{}, fmt.Errorf("its tag has %q, and netplay knows local, tap, id, place, glide, angle, angle=360 and teleport=100, with any number above 0", word)
		}
	}
	switch {
	case len(words) > 1 && (t.isLocal || t.isTap || t.isID):
		return tag{}, fmt.Errorf("its tag is %q, but local, tap and id each stand alone", text)
	case t.style.teleport > 0 && !t.style.glides:
		return tag{}, fmt.Errorf("its tag is %q, but a teleport is for what glides; write \"glide,%[1]s\"", text)
	}
	return t, nil
}

// isMeantForUs finds a key that Go does not take for ours, such as netplay:glide or netpaly:"glide".
func isMeantForUs(raw reflect.StructTag) bool {
	for pair := range strings.FieldsSeq(strings.ToLower(string(raw))) {
		key, value, _ := strings.Cut(pair, ":")
		first, _, _ := strings.Cut(strings.Trim(value, `"`), ",")
		if key == "netplay" || (strings.HasPrefix(key, "netp") && new(tag).add(first)) {
			return true
		}
	}
	return false
}

func (t *tag) add(word string) (isKnown bool) {
	name, text, hasNumber := strings.Cut(word, "=")
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if hasNumber && (err != nil || !(number > 0) || math.IsInf(number, 0)) {
		return false
	}
	switch name = strings.TrimSpace(name); {
	case hasNumber && name == "teleport":
		t.style.teleport = number
	case hasNumber && name == "angle":
		t.style.glides, t.style.turn = true, number
	case hasNumber:
		return false
	case name == "angle":
		t.style.glides, t.style.turn = true, 2*math.Pi
	case name == "glide":
		t.style.glides = true
	case name == "place":
		t.style.isByPlace = true
	case name == "id":
		t.isID = true
	case name == "tap":
		t.isTap = true
	case name == "local":
		t.isLocal = true
	default:
		return false
	}
	return true
}
