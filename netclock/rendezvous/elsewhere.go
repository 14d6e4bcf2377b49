package rendezvous

import (
	"net/netip"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

// A guide finds the rooms that are not at this instance: on a dedicated server, or at another instance.
type guide struct {
	atlas *atlas
	rooms *directory
	// isShared says that there may be other instances. Otherwise players' rooms are not in the store.
	isShared bool
}

func hashOf[T ~string | ~[]byte](secret T) signal.Name { return signal.Key(secret).Name() }

func (g guide) entryOf(opening signal.Message) string {
	return encode(entry{Holder: g.atlas.name, Game: opening.Game, Token: hashOf(opening.Token), Pass: hashOf(opening.Pass)})
}

// entries are those of the rooms that have a line here.
func (g guide) entries() map[string]string {
	entries := map[string]string{}
	if g.isShared {
		for code, opening := range g.rooms.connected() {
			entries[keyOf(code)] = g.entryOf(opening)
		}
	}
	return entries
}

// direct is for a caller who has been refused here, for a wrong code or a host that is away. With neither result, that stands.
func (g guide) direct(from netip.Addr, join signal.Message, here *refusal) (signal.Message, *refusal) {
	if len(join.Pass) > 0 || here != wrongCode {
		return g.lookUp(join, here)
	}
	// The guess counts after the store's answer, so that the right codes of one address do not add up while they wait.
	g.rooms.guesses.Spend(from, -1)
	answer, refused := g.lookUp(join, here)
	if !g.rooms.guesses.Spend(from, 1) {
		return signal.Message{}, guessing
	}
	if answer.Kind != "" || refused == unsettled {
		g.rooms.guesses.Spend(from, -1)
	}
	return answer, refused
}

func (g guide) lookUp(join signal.Message, here *refusal) (answer signal.Message, _ *refusal) {
	e := decode[entry](g.atlas.get(keyOf(join.Code)))
	if len(join.Pass) > 0 && e.Pass != hashOf(join.Pass) { // no word of a room that it may not know
		e = entry{}
	}
	var holder member
	if e.Holder != "" && e.Holder != g.atlas.name {
		holder, _ = g.atlas.find(e.Holder)
	}
	switch {
	case e.Holder == g.atlas.name:
	case e.Holder != "" && e.Game != join.Game:
		return answer, otherGame
	case holder.Address != "":
		return signal.Message{Kind: signal.Direct, To: e.Holder, Text: holder.Address}, nil
	case holder.URL != "" && !join.IsSent:
		return signal.Message{Kind: signal.Elsewhere, Text: holder.URL}, nil
	case here == wrongCode && (e.Token != "" || !g.atlas.isSettled()): // a host may be on its way to another instance
		return answer, unsettled
	}
	return answer, nil
}

// claim decides which instance has the room of a token. It returns another's URL, or whether the room is adopted from one that has gone.
func (g guide) claim(opening signal.Message) (elsewhere string, isAdopted bool, _ *refusal) {
	if !g.isShared || opening.Token == "" {
		return "", false, nil
	}
	key, ours := keyOf(opening.Token.Code()), g.entryOf(opening)
	held := g.atlas.get(key)
	if held == "" && g.atlas.isSettled() {
		held = g.atlas.claim(key, ours, entryLife)
	}
	e := decode[entry](held)
	holder, isAlive := member{}, true
	if e.Holder != "" && e.Holder != g.atlas.name {
		holder, isAlive = g.atlas.find(e.Holder)
	}
	switch {
	case e.Holder == g.atlas.name || (held == "" && g.rooms.has(opening.Token)):
		return "", false, nil
	case held != "" && e.Token != hashOf(opening.Token):
		return "", false, codeTaken
	case holder.URL != "" && !opening.IsSent:
		return holder.URL, false, nil
	case isAlive || !g.atlas.isSettled() || g.atlas.claim(key+":after:"+string(e.Holder), ours, memberLife) != ours: // one instance wins that
		return "", false, unsettled
	}
	g.atlas.put(map[string]string{key: ours}, entryLife)
	return "", true, nil
}

// publish reports whether a new room's code is no other's. While the store is down, it is written later.
func (g guide) publish(code signal.Code, opening signal.Message) bool {
	if !g.isShared {
		return true
	}
	ours := g.entryOf(opening)
	held := g.atlas.claim(keyOf(code), ours, entryLife)
	return held == "" || held == ours
}
