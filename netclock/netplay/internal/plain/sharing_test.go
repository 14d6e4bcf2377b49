package plain

import (
	"testing"
	"time"
)

type knight struct{ Health, Gold int }

type court struct {
	Knights []knight
	Guests  []*knight
	ByName  map[string]*knight
	King    knight
	Target  *knight
	Purse   *int
	Since   [2]time.Time
}

func TestAPointerToWhatIsHeldElsewhereIsNamed(t *testing.T) {
	for want, share := range map[string]func(*court){
		"":             func(c *court) { c.Target = &knight{} },
		"court.Target": func(c *court) { c.Target = &c.Knights[1] },
		"court.Purse":  func(c *court) { c.Purse = &c.King.Gold },
		"court.ByName": func(c *court) { c.ByName = map[string]*knight{"first": c.Guests[0]} },
	} {
		now := time.Now()
		c := &court{Knights: make([]knight, 3), Guests: []*knight{{}, {}, nil}, Since: [2]time.Time{now, now}}
		share(c)
		if got, found := SharedPointer(c); got != want || found != (want != "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !CanShare[court]() || CanShare[map[string][]knight]() || CanShare[[]time.Time]() {
		t.Error("only the first has pointers to follow")
	}
}
