package statesync

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/plan"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/turn"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// auditGap is the time between two audits of one player. Each costs the host a Step, so it makes at most one in a frame.
const auditGap = 500 * time.Millisecond

// A censor makes what each client is sent of a game with Hide or Cull.
type censor[W, I any] struct {
	bench   bench[W, I]
	shelf   plan.Shelf
	world   *W
	players []turn.Player[I]
	differ  table.Differ
}

func newCensor[W, I any](rules *match.Rules[W, I]) *censor[W, I] {
	return &censor[W, I]{bench: newBench(rules), shelf: plan.Shelf{Overwrites: true}, world: new(W)}
}

// imageFor returns what a seat may know of a state. It shares what it can with another image.
func (c *censor[W, I]) imageFor(seat wire.Seat, whole *match.State[W, I], like *match.Image) (*match.Image, error) {
	rules := c.bench.runner.Rules
	visible := match.State[W, I]{Tick: whole.Tick, Players: whole.Players, World: c.world}
	if rules.HasSecrets {
		c.players = append(c.players[:0], whole.Players...)
		visible.Players = c.players
		for i := range visible.Players {
			visible.Players[i].Input = turn.Input[I]{}
		}
	}
	if err := rules.Plan.CopyWith(&c.shelf, visible.World, whole.World); err != nil {
		return nil, err
	}
	rules.Trim(visible.World, seat)
	return visible.Capture(rules, like)
}

// audit returns a player's input and the result of auditOf, or nil. The result is told against the state, and the base before it.
func (c *censor[W, I]) audit(constants match.Constants, p *turn.Player[I], base, state *match.Image) []byte {
	constants.Secret = [16]byte{}
	c.bench.runner.Constants = constants
	t, err := auditOf[I](state, p.ID, []byte(p.Data))
	if err != nil {
		return nil
	}
	result := c.bench.run(t)
	if result == nil {
		return nil
	}
	audit, _ := c.differ.Append(wire.AppendBytes(nil, p.Data), forecastOf(base, state, t.tick), result)
	return audit
}
