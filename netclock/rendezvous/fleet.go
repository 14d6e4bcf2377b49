package rendezvous

import (
	"crypto/hmac"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const maxServers, maxCodesOfServer = 4096, 1 << 20

// A fleet is the dedicated servers whose lines are at this instance. Any goroutine may use it.
type fleet struct {
	token signal.Token // "" if it takes none
	atlas *atlas
	// changed asks for a beat.
	changed chan struct{}

	mu      sync.Mutex
	servers map[signal.Name]*dedicated
}

// A dedicated is one line of a server. It is under its fleet's lock.
type dedicated struct {
	member
	codes map[signal.Code]bool
}

func newFleet(token signal.Token, a *atlas) *fleet {
	return &fleet{token: token, atlas: a, changed: make(chan struct{}, 1), servers: map[signal.Name]*dedicated{}}
}

func (f *fleet) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fleet) askForBeat() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

func (f *fleet) admits(token signal.Token) bool {
	return f.token != "" && hmac.Equal([]byte(token), []byte(f.token))
}

func (f *fleet) serve(l *line, first signal.Message) *refusal {
	name, isFull := first.Key.Name(), false
	s := &dedicated{member{Game: first.Game, Link: first.Link, Address: first.Text, Load: first.Load}, map[signal.Code]bool{}}
	f.locked(func() {
		if isFull = len(f.servers) >= maxServers; !isFull {
			f.servers[name] = s
		}
	})
	if isFull {
		return tooManyServers
	}
	defer f.askForBeat()
	defer f.locked(func() { s.IsAway = true })
	f.askForBeat()
	l.send(signal.Message{Kind: signal.Opened})
	for {
		m, err := l.receive(signal.StatusSilence)
		if err != nil {
			return nil
		}
		switch m.Kind {
		case signal.Status:
			f.locked(func() {
				if m.Load.Most != s.Load.Most { // it drains
					f.askForBeat()
				}
				s.Address, s.Load = m.Text, m.Load
			})
			l.send(signal.Message{Kind: signal.Ping})
		case signal.List:
			if f.list(name, s, &m); m.Call != 0 {
				l.send(m)
			}
		case signal.Close:
			f.locked(func() { s.Address = "" })
			return nil
		case signal.Unlist:
			f.locked(func() {
				for _, code := range m.Codes {
					delete(s.codes, code)
				}
			})
		default:
			return malformed
		}
	}
}

// list takes a new code out of the message if another room has it.
func (f *fleet) list(name signal.Name, s *dedicated, m *signal.Message) {
	ours, entries := encode(entry{Holder: name, Game: s.Game}), map[string]string{}
	m.Codes = slices.DeleteFunc(m.Codes, func(code signal.Code) bool {
		if m.Call == 0 {
			entries[keyOf(code)] = ours
			return false
		}
		held := f.atlas.claim(keyOf(code), ours, entryLife)
		return held != ours && held != ""
	})
	f.locked(func() {
		for _, code := range m.Codes[:min(len(m.Codes), maxCodesOfServer-len(s.codes))] {
			s.codes[code] = true
		}
	})
	if len(entries) > 0 {
		f.atlas.put(entries, entryLife)
	}
}

// toEnrol has a server whose line has broken for the last time.
func (f *fleet) toEnrol() map[signal.Name]member {
	f.mu.Lock()
	defer f.mu.Unlock()
	members := f.membersLocked()
	maps.DeleteFunc(f.servers, func(_ signal.Name, s *dedicated) bool { return s.IsAway })
	return members
}

func (f *fleet) membersLocked() map[signal.Name]member {
	members := map[signal.Name]member{}
	for name, s := range f.servers {
		members[name] = s.member
	}
	return members
}

// ofGame returns the servers at every instance, and this one's as they are now.
func (f *fleet) ofGame(game string) map[signal.Name]member {
	all := map[signal.Name]member{}
	maps.Copy(all, f.atlas.members())
	f.locked(func() { maps.Copy(all, f.membersLocked()) })
	maps.DeleteFunc(all, func(_ signal.Name, m member) bool { return m.Address == "" || m.Game != game })
	return all
}

func (f *fleet) count() (servers int) {
	for _, m := range f.atlas.members() {
		if m.Address != "" && !m.IsAway {
			servers++
		}
	}
	return servers
}

func (f *fleet) addEntries(entries map[string]string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, s := range f.servers {
		ours := encode(entry{Holder: name, Game: s.Game})
		for code := range s.codes {
			entries[keyOf(code)] = ours
		}
	}
}

// keep beats until done is closed. rooms returns the entries of this instance's own.
func (f *fleet) keep(done <-chan struct{}, rooms func() map[string]string) {
	ticker := time.NewTicker(beatGap)
	defer ticker.Stop()
	for {
		f.atlas.beat(f.toEnrol(), func() map[string]string {
			entries := rooms()
			f.addEntries(entries)
			return entries
		})
		select {
		case <-done:
			f.atlas.leave()
			return
		case <-ticker.C:
		case <-f.changed:
		}
	}
}
