package netplay_test

import (
	"flag"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/long"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

var soakLength = flag.Duration("soak", 4*time.Minute, "the simulated length of the match in which memory must stay flat")

func liveMemory() (bytes int64, goroutines int) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), runtime.NumGoroutine()
}

// comeAndGo replaces one guest every ten seconds, and cuts the link of another.
func comeAndGo(m *match, length time.Duration) {
	links := []string{"broadband", "wifi", "mobile"}
	for round := range int(length / (10 * time.Second)) {
		m.Join(links[round%len(links)], restless(uint64(round)))
		if len(m.Clients) > 3 {
			m.Clients[1].Leave()
			m.Clients = slices.Delete(m.Clients, 1, 2)
		}
		if round%6 == 0 {
			m.Clients[0].Path.Cut(12 * time.Second)
		}
		m.Play(10 * time.Second)
	}
}

func TestMemoryStaysFlatAsPlayersComeAndGo(t *testing.T) {
	long.Only(t)
	for _, mode := range modes {
		t.Run(mode.String(), func(t *testing.T) {
			r := brawlIn(mode)
			r.Step = func(w *world, t netplay.Turn[keys]) {
				step(w, t)
				netplay.EmitConfirmed(t, knockout{}) // so that the host's log of effects is full before the first reading
				w.Notes = nil                        // the game's own record of who came
			}
			s := setup{HostInput: restless(1)}
			s.Config.TickRate = 30
			play(t, r, s, func(t *testing.T, m *match) {
				comeAndGo(m, 3*time.Minute)
				bytes, goroutines := liveMemory()
				comeAndGo(m, *soakLength)
				laterBytes, laterGoroutines := liveMemory()
				t.Logf("%d KB and %d goroutines, then %d KB and %d", bytes>>10, goroutines, laterBytes>>10, laterGoroutines)
				if laterBytes > bytes+bytes/10 || laterGoroutines > goroutines+goroutines/10 {
					t.Error("that has grown by over a tenth")
				}
				m.Settle()
			})
		})
	}
}
