package rendezvous

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// Quick play keeps to one server for gatherTime after each player, so that those who ask at once meet. That ends once it has gatherLead matches more than another.
	gatherTime, gatherLead = 2 * time.Second, 4
	// The servers have returnTime to come back to an instance that has restarted.
	returnTime = 3 * time.Second
)

// A placer chooses the server for a player who has no code. Any goroutine may use it.
type placer struct {
	fleet   *fleet
	atlas   *atlas
	started time.Time

	mu     sync.Mutex
	sent   map[signal.Name]int // new matches that the servers' loads may not show yet
	sentAt time.Time
}

func newPlacer(f *fleet, a *atlas) *placer {
	return &placer{fleet: f, atlas: a, started: time.Now(), sent: map[signal.Name]int{}}
}

func (p *placer) place(seek signal.Message) (signal.Message, *refusal) {
	servers, refused := p.candidates(seek)
	if refused != nil {
		return signal.Message{}, refused
	}
	name := p.leastLoaded(servers, seek.Room == signal.NewRoom)
	if seek.Room == signal.OpenRoom {
		name = p.gather(seek.Game, servers, name)
	}
	return signal.Message{Kind: signal.Direct, To: name, Text: servers[name].Address}, nil
}

func (p *placer) candidates(seek signal.Message) (map[signal.Name]member, *refusal) {
	servers := p.fleet.ofGame(seek.Game)
	isEmptyWithout := func(unfit func(member) bool) bool {
		maps.DeleteFunc(servers, func(_ signal.Name, m member) bool { return unfit(m) })
		return len(servers) == 0
	}
	switch isAny := len(servers) > 0; {
	case isEmptyWithout(func(m member) bool { return m.IsAway }):
		if isAny || (p.fleet.token != "" && time.Since(p.started) < returnTime) || !p.atlas.isSettled() {
			return nil, unsettled
		}
		return nil, &refusal{"no_server", signal.NoServer, fmt.Sprintf("none is registered for %q", seek.Game)}
	case isEmptyWithout(func(m member) bool { return m.Link != seek.Link }):
		return nil, &refusal{"version", signal.OtherVersion, "the servers have another than this game"}
	case isEmptyWithout(func(m member) bool {
		return m.Load.Matches >= m.Load.Most && (seek.Room != signal.OpenRoom || m.Load.Vacancies == 0)
	}):
		return nil, serversFull
	}
	untried := maps.Clone(servers)
	if maps.DeleteFunc(untried, func(name signal.Name, _ member) bool { return slices.Contains(seek.Avoid, name) }); len(untried) > 0 {
		return untried, nil
	}
	return servers, nil
}

func (p *placer) leastLoaded(servers map[signal.Name]member, counts bool) signal.Name {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.sentAt) > beatGap {
		clear(p.sent)
		p.sentAt = time.Now()
	}
	share := func(name signal.Name) float64 {
		return float64(servers[name].Load.Matches+p.sent[name]+1) / float64(servers[name].Load.Most)
	}
	least := slices.MinFunc(slices.Sorted(maps.Keys(servers)), func(a, b signal.Name) int { return cmp.Compare(share(a), share(b)) })
	if counts {
		p.sent[least]++
	}
	return least
}

// gather prefers a server where players wait. All instances agree on it through the store.
func (p *placer) gather(game string, servers map[signal.Name]member, least signal.Name) signal.Name {
	names, best := slices.Sorted(maps.Keys(servers)), least
	if i := slices.IndexFunc(names, func(name signal.Name) bool { return servers[name].Load.Vacancies > 0 }); i >= 0 {
		best = names[i]
	}
	key := "gather:" + game
	held := signal.Name(p.atlas.claim(key, string(best), gatherTime))
	if server, isFit := servers[held]; isFit && server.Load.Matches >= servers[least].Load.Matches+gatherLead {
		return held
	} else if isFit {
		best = held
	}
	p.atlas.put(map[string]string{key: string(best)}, gatherTime)
	return best
}
