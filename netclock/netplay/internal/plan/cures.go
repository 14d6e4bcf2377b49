package plan

import (
	"reflect"
	"strings"
	"time"
)

// cureFor says what to do about a type that cannot travel. It is empty for any other.
func cureFor(t reflect.Type) string {
	const local = "tag it `netplay:\"local\"`"
	if t.Kind() == reflect.Struct && t.Name() != "" {
		switch pkg := t.PkgPath(); {
		case pkg == "sync":
			return "Step never runs twice at once on one world, so take it out, or " + local
		case pkg == "os", pkg == "net", pkg == "log", pkg == "log/slog", t == reflect.TypeFor[time.Location](), isEngines(t):
			return "it belongs to one machine, so list it in Rules.Shared, or " + local
		}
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

// isEngines reports whether a struct is one of Ebitengine's that hold pointers, such as an image. A GeoM is none.
func isEngines(t reflect.Type) bool {
	return strings.HasPrefix(t.PkgPath(), "github.com/hajimehoshi/ebiten") && !isPlainMemory(t)
}
