package mixtest_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"
)

const (
	// meanGap is the mean time between two actions.
	meanGap = 600 * time.Millisecond
	// actionsShown is how many of the last actions a failure prints.
	actionsShown = 25
)

// A world is one seed's host and clients. One goroutine runs the frames of them all.
type world struct {
	t        *testing.T
	seed     uint64
	source   *rand.PCG // seeded anew for each action, so that a rerun differs little if a packet comes later
	random   *rand.Rand
	began    time.Time
	log      []string
	happened map[string]int // counts actions and places by name, across seeds

	router  simnet.PerfectRouter
	sockets int
	closing sync.WaitGroup

	joins   int
	peers   []*peer
	host    *peer
	waiting []*order
}

// An order is an action that waits for a peer to reach a place.
type order struct {
	action
	at       place
	orRare   bool // any of rareHandlers will do too
	seed     uint64
	deadline time.Time // from then on any place will do
}

func newWorld(t *testing.T, seed uint64, happened map[string]int) *world {
	w := &world{t: t, seed: seed, source: rand.NewPCG(seed, 0), began: time.Now(), happened: happened}
	w.random = rand.New(w.source)
	t.Cleanup(func() {
		for _, p := range w.peers {
			p.Stop()
			w.closeLater(p.conn, p.socket)
		}
		w.closing.Wait()
		time.Sleep(time.Minute) // lets the packets in flight land
	})
	w.host = w.newPeer()
	w.host.listen()
	w.host.start()
	for joins := 0; hasRoom(w.host) && joins < 100; joins++ {
		join(w.host)
	}
	return w
}

// mix takes actions at random for d. They are dealt like cards, so that none is left out for long.
func (w *world) mix(d time.Duration) {
	var deck []action
	for turn := uint64(1); time.Since(w.began) < d; turn++ {
		w.source.Seed(w.seed, turn)
		next := time.Duration(turn)*meanGap + w.upTo(meanGap)
		if len(deck) == 0 {
			deck = w.newDeck()
		}
		w.order(deck[0], 2*time.Second)
		deck = deck[1:]
		if hostsLobby(w.host) && w.oneIn(3) { // little can happen in a lobby
			w.order(action{"StartMatch", hostsLobby, startMatch}, 0)
		}
		w.play(next - time.Since(w.began))
	}
}

func (w *world) newDeck() []action {
	deck := slices.Clone(actions)
	if w.seed%2 == 0 {
		deck = append(deck, handovers...)
	}
	w.random.Shuffle(len(deck), reflect.Swapper(deck))
	return deck
}

// order has an action taken in a random handler, or between frames if that does not run in time.
func (w *world) order(a action, within time.Duration) {
	w.waiting = append(w.waiting, &order{
		action: a, at: pick(w, handlers...), orRare: w.oneIn(2), seed: w.random.Uint64(), deadline: time.Now().Add(within),
	})
}

// reach takes the first action that is waiting for this peer at this place.
func (w *world) reach(p *peer, at place) {
	isRare := slices.Contains(rareHandlers, at)
	i := slices.IndexFunc(w.waiting, func(o *order) bool {
		return (o.at == at || (o.orRare && isRare) || time.Now().After(o.deadline)) && o.can(p)
	})
	if i < 0 || p.gone {
		return
	}
	o := w.waiting[i]
	w.waiting = slices.Delete(w.waiting, i, i+1)
	w.happened[o.name]++
	w.happened[string(at)]++
	p.notef("%s (%s)", o.name, at)
	w.source.Seed(w.seed, o.seed)
	o.do(p)
}

// play runs each peer's frames, at its own frame rate, for d.
func (w *world) play(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		p := slices.MinFunc(w.peers, func(a, b *peer) int { return a.nextFrame.Compare(b.nextFrame) })
		time.Sleep(time.Until(p.nextFrame))
		synctest.Wait()
		p.frame()
	}
}

func (w *world) socket() net.PacketConn {
	w.sockets++
	addr := &net.UDPAddr{IP: net.IP{127, 0, 0, 1}, Port: 1000 + w.sockets}
	return simnet.NewBlockingSimConn(addr, &w.router)
}

// closeLater closes a link and then its socket, off the frames' goroutine, because Close blocks.
func (w *world) closeLater(link, socket io.Closer) {
	w.closing.Go(func() {
		_ = link.Close()
		_ = socket.Close()
	})
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// notef adds a line to the log that a failure prints.
func (p *peer) notef(format string, args ...any) {
	w := p.world
	line := fmt.Sprintf("%8.3fs peer %d: %s", time.Since(w.began).Seconds(), p.number, fmt.Sprintf(format, args...))
	w.log = append(w.log, line)
	if *oneSeed != 0 {
		w.t.Log(line)
	}
}

// failf ends the seed.
func (p *peer) failf(format string, args ...any) {
	w := p.world
	w.t.Helper()
	w.t.Fatalf("seed %d, %.3fs, peer %d: %s\nits settings: %s\nrerun with -mix.seed=%d -mix.length=%v -count=10; the last actions:\n%s",
		w.seed, time.Since(w.began).Seconds(), p.number, fmt.Sprintf(format, args...), p.settings,
		w.seed, *length, strings.Join(w.log[max(len(w.log)-actionsShown, 0):], "\n"))
}

func (p *peer) must(err error) {
	p.world.t.Helper()
	if err != nil {
		p.failf("%v", err)
	}
}
