package netplay

import (
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
)

// A vocabulary is the types of the commands and effects that a game has used so far. Any goroutine may use it.
type vocabulary struct {
	catalog *plan.Catalog
	known   sync.Map // a message by its use
	terms   atomic.Pointer[[]match.Term]

	mu     sync.Mutex
	byName map[match.Term]reflect.Type // with no fingerprints
}

type use struct {
	t         reflect.Type
	isCommand bool
}

// A message is how the values of one type travel, as commands or as effects.
type message[T any] struct {
	plan.Plan[T]
	id  uint32 // a hash of its name and its fingerprint, so that no other type's handler takes it
	err error
}

// list returns the terms in the order of their first use. The result is never changed.
func (v *vocabulary) list() []match.Term {
	if terms := v.terms.Load(); terms != nil {
		return *terms
	}
	return nil
}

func messageOf[T any](v *vocabulary, isCommand bool) *message[T] {
	key := use{reflect.TypeFor[T](), isCommand}
	known, isKnown := v.known.Load(key)
	if !isKnown {
		known, _ = v.known.LoadOrStore(key, newMessage[T](v, isCommand))
	}
	m, _ := known.(*message[T])
	return m
}

func newMessage[T any](v *vocabulary, isCommand bool) *message[T] {
	m := &message[T]{}
	if m.Plan, m.err = plan.For[T](v.catalog); !isCommand {
		m.err = errors.Join(m.err, checkMethod[T, private]("VisibleTo", "take a netplay.PlayerID and return a bool"))
	}
	if m.err != nil {
		return m
	}
	name := plan.Name(reflect.TypeFor[T]())
	term := match.Term{IsCommand: isCommand, Name: name[:min(len(name), match.MaxTermName)], Fingerprint: m.Fingerprint()}
	m.id, m.err = crc32.ChecksumIEEE(match.AppendTerms(nil, []match.Term{term})), v.add(term, reflect.TypeFor[T]())
	return m
}

func (v *vocabulary) add(term match.Term, t reflect.Type) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	terms, name := v.list(), match.Term{IsCommand: term.IsCommand, Name: term.Name}
	switch other := v.byName[name]; {
	case other == t:
	case other != nil:
		return fmt.Errorf("%w: two types of %s have the name %s, in %s and in %s; rename one", ErrType, term.Role(), term.Name, other.PkgPath(), t.PkgPath())
	case len(terms) == match.MaxTerms:
		return fmt.Errorf("%w: over %d types of commands and effects", netclock.ErrLimit, match.MaxTerms)
	default:
		v.byName[name] = t
		v.terms.Store(new(append(slices.Clip(terms), term)))
	}
	return nil
}
