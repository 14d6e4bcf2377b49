package netplay

import (
	"fmt"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
)

// firstBot is above the ID of any peer that a host will ever have.
const firstBot PlayerID = 1 << 31

// seat returns who should play now, with no inputs. One who is back already is still Away for a tick, so that they return.
func seat[I any](players []Player[I], all members, options *Options) []Player[I] {
	for _, m := range all {
		if m.hasPlace {
			players = append(players, Player[I]{ID: m.player, Name: m.hello.playerName, Away: !m.welcomed || m.dropped})
		}
		m.dropped = false
	}
	for bot := range min(options.Bots, options.MaxPlayers-len(players)) {
		players = append(players, Player[I]{ID: firstBot + PlayerID(bot), Bot: true})
	}
	return players
}

// nextTurn returns the turn after one with these players. Those who stay have what is expected of their inputs.
// It takes over the slice of those who are seated now.
func nextTurn[I any](tick netclock.Tick, before, seated []Player[I]) Turn[I] {
	t := Turn[I]{Tick: tick, Players: seated}
	for i := range seated {
		p := &seated[i]
		at, stays := findPlayer(before, p.ID)
		if !stays {
			t.Joined = append(t.Joined, p.ID)
			if p.Bot {
				p.Name = fmt.Sprint("Bot ", p.ID-firstBot+1)
			}
			continue
		}
		last := &before[at]
		if p.Bot {
			p.Name = last.Name
		}
		if last.Away && !p.Away {
			t.Returned = append(t.Returned, p.ID)
		}
		p.setInput(last.input(), last.Missing)
		p.guessNext()
	}
	for _, p := range before {
		if _, stays := findPlayer(seated, p.ID); !stays {
			t.Left = append(t.Left, p.ID)
		}
	}
	return t
}

// samePlayers reports whether two ticks have the same players, whatever their inputs.
func samePlayers[I any](a, b []Player[I]) bool {
	return slices.EqualFunc(a, b, func(a, b Player[I]) bool { return a.ID == b.ID && a.Name == b.Name && a.Away == b.Away })
}
