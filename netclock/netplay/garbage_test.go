package netplay_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

// A meddler is a client's link that has seen netplay's traffic, and can send or receive more in its name.
type meddler struct {
	netclock.Conn
	injected []netclock.LinkEvent

	mu      sync.Mutex
	receive func(netclock.PeerID, netclock.Channel, []byte)
	seen    [2][2][][]byte // by direction, and then the messages or the datagrams
}

const up, down, message, datagram = 0, 1, 0, 1

func (m *meddler) note(direction, way int, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen[direction][way] = append(m.seen[direction][way], slices.Clone(data))
}

func (m *meddler) SendReliable(to netclock.PeerID, data []byte) error {
	m.note(up, message, data)
	return m.Conn.SendReliable(to, data)
}

func (m *meddler) SendDatagram(to netclock.PeerID, channel netclock.Channel, data []byte) error {
	if channel == netclock.PredictChannel {
		m.note(up, datagram, data)
	}
	return m.Conn.SendDatagram(to, channel, data)
}

func (m *meddler) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (func(), error) {
	m.receive = receive
	return m.Conn.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if channel == netclock.PredictChannel {
			m.note(down, datagram, data)
		}
		receive(from, channel, data)
	})
}

func (m *meddler) Poll() (e netclock.LinkEvent, ok bool) {
	if len(m.injected) > 0 {
		e, m.injected = m.injected[0], m.injected[1:]
		return e, true
	}
	if e, ok = m.Conn.Poll(); e.Kind == netclock.PeerMessage {
		m.note(down, message, e.Data)
	}
	return e, ok
}

// forge returns something that has been sent, with a patch in it, or else the patch alone. A message keeps its mark.
func (m *meddler) forge(direction, way int, script *wire.Reader) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	which, place, patch := int(script.Byte()), int(script.Byte()), script.Take(uint64(script.Byte()%32))
	var head, body []byte
	if seen := m.seen[direction][way]; len(seen) > 0 && which > 0 {
		body = slices.Clone(seen[which*len(seen)/256])
	}
	if way == message && len(m.seen[up][message]) > 0 {
		head, body = m.seen[up][message][0][:wire.MarkSize], body[min(wire.MarkSize, len(body)):]
	}
	place %= len(body) + 1
	return slices.Concat(head, body[:place], patch, body[min(place+len(patch), len(body)):])
}

// A table has a host, a fair client, and one with a meddler, on links in memory.
type table struct {
	t                   *testing.T
	host, fair, meddled *netplay.Game[world, keys]
	meddler             *meddler
}

func (x *table) start(r rules, read func() keys, conn netclock.Conn) *netplay.Game[world, keys] {
	config := quiet
	config.StartInLobby, config.Seed = true, 1
	clock, err := netclock.New(config)
	must(x.t, err)
	x.t.Cleanup(clock.Stop)
	game, err := netplay.New(clock, r, read, &netplay.Options{Bots: 1})
	must(x.t, errors.Join(err, game.Start(conn)))
	return game
}

func (x *table) play(frames int) {
	for range frames {
		time.Sleep(time.Second / 60)
		for _, game := range []*netplay.Game[world, keys]{x.host, x.fair, x.meddled} {
			clock := game.Clock()
			clock.Advance()
			at := clock.Rate().Position(clock.Time())
			game.View(at, at)
		}
	}
}

func (x *table) control(use func(netclock.HostControls) error) {
	must(x.t, x.host.Control(func(h netclock.HostControls) { _ = use(h) }))
}

// act takes one step of a script. Garbage goes in one direction.
func (x *table) act(script *wire.Reader, direction int) {
	m, step := x.meddler, script.Byte()%16
	switch controls := []func(netclock.HostControls) error{startMatch, netclock.HostControls.EndMatch, pause, netclock.HostControls.Resume}; {
	case step < 4:
		x.control(controls[step])
	case step == 4: // as after a reconnection
		m.injected = append(m.injected, netclock.LinkEvent{Kind: netclock.PeerLeft, Peer: netclock.HostID, Err: netclock.ErrTimeout},
			netclock.LinkEvent{Kind: netclock.PeerJoined, Peer: netclock.HostID})
	case step == 5:
		x.meddled.Clock().Stop()
		must(x.t, x.meddled.Start(m))
	case step == 6:
		_ = netplay.Command(x.meddled, say{"hello"})
	case step < 10:
		x.play(10)
	case step < 13 && direction == up: // once it is removed, these fail
		_ = m.Conn.SendReliable(netclock.HostID, m.forge(up, message, script))
	case step < 13:
		m.injected = append(m.injected, netclock.LinkEvent{Kind: netclock.PeerMessage, Peer: netclock.HostID, Data: m.forge(down, message, script)})
	case direction == up:
		_ = m.Conn.SendDatagram(netclock.HostID, netclock.PredictChannel, m.forge(up, datagram, script))
	default:
		m.receive(netclock.HostID, netclock.PredictChannel, m.forge(down, datagram, script))
	}
	x.play(2)
}

// meddle fails the test if a script harms anyone but the meddler's own game, or makes that panic.
func meddle(t *testing.T, direction int, mode uint8, script []byte) {
	synctest.Test(t, func(t *testing.T) {
		network := netsim.NewHost()
		t.Cleanup(func() { _ = network.Close() })
		x, r := &table{t: t, meddler: &meddler{Conn: network.Connect(nil)}}, brawlIn(modes[mode%3])
		x.host, x.fair = x.start(r, nil, network), x.start(r, right, network.Connect(nil))
		if direction == down { // the game's own Step trusts its world
			r.Step = func(w *world, t netplay.Turn[keys]) {
				defer func() { _ = recover() }()
				step(w, t)
			}
		}
		x.meddled = x.start(r, restless(1), x.meddler)
		x.play(10)
		for steps, rest := 0, (wire.Reader{Rest: script}); steps < 64 && len(rest.Rest) > 0; steps++ {
			x.act(&rest, direction)
		}
		x.control(startMatch)
		x.play(60)
		must(t, errors.Join(x.host.Err(), x.fair.Err()))
		if w, _ := x.fair.Confirmed(); !slices.ContainsFunc(w.Ships, func(s ship) bool { return s.X > 20*shipSpeed }) {
			t.Errorf("a second into the next match, the fair player has %+v", w.Ships)
		}
		if err := x.meddled.Err(); errors.Is(err, netplay.ErrPanic) {
			t.Error(err)
		}
	})
}

// addScripts seeds a fuzzer with small patches of well-formed numbers, which get past a decoder's first checks.
func addScripts(f *testing.F) {
	for mode := range uint8(len(modes)) {
		f.Add(mode, append([]byte{4, 13, 0, 0, 20}, make([]byte, 20)...)) // in the first lobby, a reconnection and 20 zeros
		for seed := range uint64(12) {
			random, script := rand.New(rand.NewPCG(seed, 3)), []byte{0, 7}
			for range 30 {
				step := byte(random.IntN(16))
				if script = append(script, step); step >= 10 {
					patch := binary.AppendUvarint(nil, random.Uint64()>>random.IntN(64))[:random.IntN(2)]
					script = append(append(script, byte(random.Uint32()), byte(random.Uint32()), byte(len(patch))), patch...)
				}
			}
			f.Add(mode, script)
		}
	}
}

func FuzzAHostSurvivesAnyClient(f *testing.F) {
	addScripts(f)
	f.Fuzz(func(t *testing.T, mode uint8, script []byte) { meddle(t, up, mode, script) })
}

func FuzzAHostsGarbageEndsAGameWithAnErrorAtWorst(f *testing.F) {
	addScripts(f)
	f.Fuzz(func(t *testing.T, mode uint8, script []byte) { meddle(t, down, mode, script) })
}
