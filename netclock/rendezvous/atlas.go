package rendezvous

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// An instance enrols itself and its servers every beatGap. They are off the roll after memberLife.
	beatGap, memberLife = time.Second, 4 * time.Second
	// A code's entry is written again every entryGap, and is never deleted: its holder knows whether the room is still there.
	entryGap, entryLife = 30 * time.Second, signal.RoomGrace
	// After the store has failed or been emptied, the instances have settleTime to write all again.
	settleTime = 3 * time.Second
	storeWait  = time.Second
)

// A member is an instance of the rendezvous or a dedicated server, as the roll has it.
type member struct {
	URL string `json:"url,omitzero"` // an instance's

	Game    string      `json:"game,omitzero"`
	Link    int         `json:"link,omitzero"`
	Address string      `json:"address,omitzero"` // its join string
	Load    signal.Load `json:"load,omitzero"`
	IsAway  bool        `json:"away,omitzero"` // its line has broken, and it may be on its way to another instance
}

// An entry says where a code lives: on a server, or for a player's room at an instance.
type entry struct {
	Holder signal.Name `json:"holder"`
	Game   string      `json:"game"`
	// These are a player's room's, as hashes.
	Token signal.Name `json:"token,omitzero"`
	Pass  signal.Name `json:"pass,omitzero"`
}

func keyOf(code signal.Code) string { return "code:" + string(code) }

func encode[T member | entry](value T) string {
	data, _ := json.Marshal(value) // every field can be
	return string(data)
}

// decode returns the zero value for "".
func decode[T member | entry](text string) (value T) {
	_ = json.Unmarshal([]byte(text), &value) // only instances write to the store
	return value
}

// An atlas is one instance's view of the Store. Any goroutine may use it.
type atlas struct {
	store Store
	name  signal.Name
	url   string
	log   *slog.Logger

	mu          sync.Mutex
	roll        map[signal.Name]member
	epoch       string // changes when the store is emptied
	isDown      bool
	unsettledAt time.Time
	writtenAt   time.Time // all entries; zero if some may be missing
}

// newAtlas takes nil for a store in memory.
func newAtlas(store Store, url string, log *slog.Logger) *atlas {
	a := &atlas{store: newMemory(), name: signal.NewKey().Name(), url: url, log: log}
	if store != nil {
		a.store, a.epoch = store, "unknown" // it may have been emptied just now
	}
	return a
}

// use reports whether a call has succeeded. While the store is down it makes none, so that nobody waits.
func (a *atlas) use(call func(context.Context) error) bool {
	a.mu.Lock()
	isDown := a.isDown
	a.mu.Unlock()
	return !isDown && a.try(storeWait, call)
}

func (a *atlas) try(wait time.Duration, call func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	err := call(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case err != nil && !a.isDown:
		a.log.Error("rendezvous: the store has failed", "error", err.Error())
	case err == nil && a.isDown:
		a.log.Info("rendezvous: the store is back")
	}
	if err != nil || a.isDown {
		a.unsettledAt, a.writtenAt = time.Now(), time.Time{}
	}
	a.isDown = err != nil
	return err == nil
}

func (a *atlas) checkEpoch(ctx context.Context) error {
	epoch, err := a.store.Claim(ctx, "epoch", rand.Text(), 365*24*time.Hour)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil && a.epoch != "" && epoch != a.epoch {
		a.unsettledAt, a.writtenAt = time.Now(), time.Time{}
	}
	if err == nil {
		a.epoch = epoch
	}
	return err
}

// isSettled reports whether what is not in the store is nowhere.
func (a *atlas) isSettled() bool {
	isUp := a.use(a.checkEpoch)
	a.mu.Lock()
	defer a.mu.Unlock()
	return isUp && time.Since(a.unsettledAt) > settleTime
}

// beat enrols this instance and its servers, and reads the roll. It writes all entries when they are due.
func (a *atlas) beat(servers map[signal.Name]member, entries func() map[string]string) {
	ours, all := map[string]string{string(a.name): encode(member{URL: a.url})}, map[string]string{}
	for name, server := range servers {
		ours[string(name)] = encode(server)
	}
	if !a.try(storeWait, func(ctx context.Context) (err error) {
		if err = a.checkEpoch(ctx); err == nil {
			all, err = a.store.Enrol(ctx, ours, memberLife)
		}
		return err
	}) {
		return
	}
	roll := map[signal.Name]member{}
	a.mu.Lock()
	if time.Since(a.unsettledAt) < settleTime { // the others have yet to enrol again
		maps.Copy(roll, a.roll)
	}
	for name, text := range all {
		roll[signal.Name(name)] = decode[member](text)
	}
	isDue := time.Since(a.writtenAt) > entryGap
	if a.roll = roll; isDue {
		a.writtenAt = time.Now()
	}
	a.mu.Unlock()
	if isDue {
		a.put(entries(), entryLife)
	}
}

// leave lets another instance take this one's rooms at once.
func (a *atlas) leave() {
	a.use(func(ctx context.Context) error {
		_, err := a.store.Enrol(ctx, map[string]string{string(a.name): "{}"}, time.Millisecond)
		return err
	})
}

// members returns the roll, which must not be changed.
func (a *atlas) members() map[signal.Name]member {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.roll
}

// find returns a member, also one that has enrolled since the last beat.
func (a *atlas) find(name signal.Name) (_ member, isThere bool) {
	if m, isThere := a.members()[name]; isThere {
		return m, true
	}
	var all map[string]string
	a.use(func(ctx context.Context) (err error) {
		all, err = a.store.Enrol(ctx, nil, memberLife)
		return err
	})
	return decode[member](all[string(name)]), all[string(name)] != ""
}

// get returns "" if the store is down.
func (a *atlas) get(key string) (value string) {
	a.use(func(ctx context.Context) (err error) {
		value, err = a.store.Get(ctx, key)
		return err
	})
	return value
}

// claim returns "" if the store is down.
func (a *atlas) claim(key, value string, life time.Duration) (held string) {
	a.use(func(ctx context.Context) (err error) {
		held, err = a.store.Claim(ctx, key, value, life)
		return err
	})
	return held
}

func (a *atlas) put(values map[string]string, life time.Duration) {
	a.use(func(ctx context.Context) error { return a.store.Put(ctx, values, life) })
}
