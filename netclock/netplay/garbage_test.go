package netplay_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// garbage returns fields that are each well formed, so that it gets past a decoder's first checks.
func garbage(random *rand.Rand, clock *netclock.Clock, match netclock.MatchID) (b []byte) {
	if random.IntN(4) > 0 {
		b = binary.BigEndian.AppendUint64(b, uint64(match))
	}
	for range random.IntN(40) {
		values := []uint64{0, 1, 1, 2, 3, random.Uint64N(256), uint64(clock.Tick()) + random.Uint64N(5), random.Uint64() >> random.IntN(64)}
		b = binary.AppendUvarint(b, values[random.IntN(len(values))])
	}
	return b
}

// spoil has a peer send garbage of each kind beside its proper messages.
func spoil(p *peer, to netclock.PeerID, seed uint64) {
	random, clock := rand.New(rand.NewPCG(seed, 3)), p.Game.Clock()
	var match netclock.MatchID
	clock.OnMatchStarted(func(start netclock.MatchStart) { match = start.Match })
	p.OnUpdate = func() {
		if clock.Tick() < 90 {
			return
		}
		if random.IntN(4) == 0 { // once it is removed, these fail
			_ = p.Conn.SendReliable(to, append([]byte{0xe7, 'n', 't', 'p', byte(1 + random.IntN(10))}, garbage(random, clock, match)...))
		} else {
			_ = p.Conn.SendDatagram(to, netclock.PredictChannel, garbage(random, clock, match))
		}
	}
}

func TestAClientsGarbageDisturbsNobodyElse(t *testing.T) {
	for _, mode := range modes {
		play(t, brawlIn(mode), setup{}, func(t *testing.T, m *match) {
			fair := m.Join("lan", right)
			for seed := range uint64(12) {
				p := m.Join("lan", idle)
				p.MayFail = true
				spoil(p, netclock.HostID, seed)
			}
			m.Play(4 * time.Second)
			for _, p := range m.Clients[1:] {
				if err := p.Game.Err(); err != nil && !errors.Is(err, netclock.ErrProtocol) && !errors.Is(err, netclock.ErrVersion) {
					t.Errorf("%v: it was removed with %v", mode, err)
				}
				p.Leave()
			}
			w := m.Settle()
			if x := w.ship(fair.View.Me).X; x < 3*60*shipSpeed {
				t.Errorf("%v: four seconds to the right led to %d", mode, x)
			}
		})
	}
}

func TestAHostsGarbageEndsAGameWithAnErrorAtWorst(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := brawlIn(modes[seed%3])
			r.Step = func(w *world, _ netplay.Turn[keys]) { w.Ticks++ } // the game's own trusts its world
			play(t, r, setup{Config: netclock.Config{StartInLobby: true}}, func(t *testing.T, m *match) {
				spoil(m.Host, netclock.Everyone, seed)
				p := m.Join("lan", idle)
				p.MayFail = true
				control(t, m, func(h netclock.HostControls) error { return h.StartMatch(0) })
				m.Play(4 * time.Second)
				if err := p.Game.Err(); !errors.Is(err, netclock.ErrProtocol) && !errors.Is(err, netclock.ErrLimit) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}
