package plan

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"time"
)

// cureFor says what to do about a type that cannot travel. It is empty for any other.
func cureFor(t reflect.Type) string {
	const local = "tag it `netplay:\"local\"`"
	switch pkg := t.PkgPath(); {
	case t.Kind() != reflect.Struct:
	case pkg == "sync":
		return "Step never runs twice at once on one world, so take it out, or " + local
	case pkg == "unique", pkg == "weak":
		return "it means nothing on another machine, so keep the value itself"
	case t == reflect.TypeFor[bytes.Buffer]():
		return "its fields depend on its spare capacity, so keep a []byte"
	case belongsToMachine(t):
		return "it belongs to one machine, so list it in Rules.Shared, or " + local
	}
	switch t.Kind() {
	case reflect.Func:
		return "keep a number or an interface that says what to call, or " + local
	case reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		return "it means nothing on another machine, so " + local
	default:
		return ""
	}
}

// belongsToMachine reports whether a struct is such as a file, or one of Ebitengine's that hold pointers. An image is one, and a GeoM none.
func belongsToMachine(t reflect.Type) bool {
	isEngines := strings.HasPrefix(t.PkgPath(), "github.com/hajimehoshi/ebiten") && !isPlainMemory(t)
	return t.Kind() == reflect.Struct &&
		(isEngines || slices.Contains([]string{"os", "net", "log", "log/slog"}, t.PkgPath()) || t == reflect.TypeFor[time.Location]())
}
