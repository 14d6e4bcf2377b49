package rendezvous

import (
	"context"
	"maps"
	"sync"
	"time"
)

// A Store holds keys that expire, for all instances of one rendezvous. Package redisstore has one. Any goroutine may call it.
type Store interface {
	// Get returns "" for a key that is not there.
	Get(ctx context.Context, key string) (string, error)
	Put(ctx context.Context, values map[string]string, life time.Duration) error
	// Claim sets a key unless it is there, in one step, and returns the value that it then has.
	Claim(ctx context.Context, key, value string, life time.Duration) (string, error)
	// Enrol puts members on the roll, which is apart from the other keys, and returns all who are on it.
	Enrol(ctx context.Context, members map[string]string, life time.Duration) (map[string]string, error)
}

// A memory is the Store of a rendezvous with one instance.
type memory struct {
	mu         sync.Mutex
	keys, roll expiring
}

type expiring map[string]expiringValue

type expiringValue struct {
	text string
	end  time.Time
}

func newMemory() *memory { return &memory{keys: expiring{}, roll: expiring{}} }

func (e expiring) get(key string) string {
	if time.Now().After(e[key].end) {
		return ""
	}
	return e[key].text
}

func (e expiring) put(values map[string]string, life time.Duration) {
	for key, text := range values {
		e[key] = expiringValue{text, time.Now().Add(life)}
	}
}

func (m *memory) Get(_ context.Context, key string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.keys.get(key), nil
}

func (m *memory) Put(_ context.Context, values map[string]string, life time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.keys.put(values, life)
	return nil
}

func (m *memory) Claim(_ context.Context, key, value string, life time.Duration) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keys.get(key) == "" {
		m.keys.put(map[string]string{key: value}, life)
	}
	return m.keys.get(key), nil
}

// Enrol also sweeps, since it is called every second.
func (m *memory) Enrol(_ context.Context, members map[string]string, life time.Duration) (map[string]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.roll.put(members, life)
	now, all := time.Now(), map[string]string{}
	for _, e := range []expiring{m.keys, m.roll} {
		maps.DeleteFunc(e, func(_ string, v expiringValue) bool { return now.After(v.end) })
	}
	for name, v := range m.roll {
		all[name] = v.text
	}
	return all, nil
}
