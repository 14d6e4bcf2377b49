package rendezvous

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A host's messages beyond hostRate a second, after hostBurst, wait. A call takes about ten.
const hostRate, hostBurst = 200, 1000

// serveHost serves an heir too.
func (s *Server) serveHost(host *line, opening signal.Message) *refusal {
	host.isBrowser, host.isRelayOnly = opening.IsBrowser, opening.RelayOnly
	elsewhere, isAdopted, refused := s.guide.claim(opening)
	switch {
	case refused == codeTaken && !s.rooms.guesses.Spend(host.from, 1):
		return guessing
	case refused != nil:
		return refused
	case elsewhere != "":
		host.conclude(signal.Message{Kind: signal.Elsewhere, Text: elsewhere})
		return nil
	}
	stay, reign, refused := s.rooms.open(host, opening, isAdopted)
	if refused != nil {
		return refused
	}
	defer s.rooms.leave(stay)
	if opening.Token == "" && !s.guide.publish(stay.room.code, stay.room.opening) {
		s.rooms.end(stay)
		return unsettled // it asks again, and gets another code
	}
	host.send(signal.Message{Kind: signal.Opened, Token: stay.room.opening.Token, Reign: reign})
	for pace := rate.NewLimiter(hostRate, hostBurst); pace.Wait(s.open) == nil; {
		m, err := host.receive(signal.MaxSilence)
		if err != nil {
			break
		}
		switch caller := s.rooms.take(stay, m); m.Kind {
		case signal.Ping:
			host.send(signal.Message{Kind: signal.Ping})
		case signal.Close:
			s.rooms.end(stay)
			return nil
		case signal.Answer, signal.Candidate, signal.Refusal:
			if caller != nil {
				caller.send(signal.Message{Kind: m.Kind, Text: m.Text, Seal: m.Seal, Cause: m.Cause})
			}
		case signal.Heirs, signal.Miss, signal.Resign, signal.Contest:
		default:
			return malformed
		}
	}
	return nil
}

func (s *Server) serveCaller(caller *line, join signal.Message) *refusal {
	c, refused := s.rooms.place(caller, join)
	if refused == wrongCode || refused == hostAway || refused == hostChanges {
		answer, other := s.guide.direct(caller.from, join, refused)
		if refused = cmp.Or(other, refused); answer.Kind != "" {
			caller.conclude(answer)
			return nil
		}
	}
	if caller.reign = c.reign; refused != nil {
		return refused
	}
	defer s.rooms.hangUp(c)
	opening, from := c.room.opening, caller.from
	relayOnly := join.RelayOnly || opening.RelayOnly || c.line.isRelayOnly
	if relayOnly {
		from = s.aliases.of(from, c.room.code)
	}
	forHost, forCaller := s.relay.Connect(c.line.from, caller.from, c.room.ended)
	c.line.send(signal.Message{Kind: signal.Call, Call: c.id, Ticket: forHost, IsBrowser: join.IsBrowser, RelayOnly: relayOnly, From: from.String()})
	caller.send(signal.Message{Kind: signal.Call, Ticket: forCaller, IsBrowser: c.line.isBrowser, RelayOnly: relayOnly, Pass: opening.Pass, Reign: c.reign})

	end, left := time.Now().Add(signal.CallLife), 2*signal.MaxSize // so that no caller can fill the host's socket
	for range signal.MaxPerCall {
		m, err := caller.receive(time.Until(end))
		if err != nil {
			return nil
		}
		passed := signal.Message{Kind: m.Kind, Call: c.id, Text: m.Text, Seal: m.Seal}
		if left -= len(passed.Encode()); left < 0 || (m.Kind != signal.Offer && m.Kind != signal.Candidate) {
			break
		}
		c.line.send(passed)
	}
	return malformed
}

func (s *Server) serveSeeker(seeker *line, seek signal.Message) *refusal {
	answer, refused := s.placer.place(seek)
	if refused == nil {
		seeker.conclude(answer)
	}
	return refused
}

// aliases stand in for addresses that a host must not learn. Each is always the same in one room, so that the host's limits and bans still hold.
type aliases struct{ key string }

func newAliases() aliases { return aliases{rand.Text()} }

func (a aliases) of(ip netip.Addr, code signal.Code) netip.Addr {
	mac := hmac.New(sha256.New, []byte(a.key))
	mac.Write([]byte(string(code) + peers.OriginOf(ip).String()))
	alias := [16]byte{0xfd} // a private range
	copy(alias[1:8], mac.Sum(nil))
	return netip.AddrFrom16(alias)
}
