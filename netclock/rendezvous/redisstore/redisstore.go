// Package redisstore lets several instances of a rendezvous share their codes through Valkey, or Redis from version 7.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ebitempo/ebitempo/netclock"
)

const prefix, rollKey, memberPrefix = "ebitempo:", prefix + "roll", prefix + "member:"

// A Store is a rendezvous.Store. Its keys begin with "ebitempo:", and all expire. Any goroutine may use it.
type Store struct{ client *redis.Client }

// Open takes "host:port", or a URL such as rediss://:password@host:6379/0. It fails if the store refuses it or is too old.
// One that is out of reach is no error: it connects whenever it has to.
func Open(url string) (*Store, error) {
	scheme, rest, hasScheme := strings.Cut(strings.TrimSpace(url), "://")
	if !hasScheme {
		scheme, rest = "redis", scheme
	}
	options, err := redis.ParseURL(strings.Replace(strings.ToLower(scheme), "valkey", "redis", 1) + "://" + rest)
	if err != nil { // its text would have the password
		return nil, fmt.Errorf("%w: the store's address is no host:port, and no redis:// or rediss:// URL", netclock.ErrConfig)
	}
	options.ContextTimeoutEnabled = true // or else a store that hangs would hold up every join for 5 s
	s := &Store{redis.NewClient(options)}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if _, err := s.Claim(ctx, "probe", "1", time.Second); redis.IsAuthError(err) || redis.IsPermissionError(err) || redis.HasErrorPrefix(err, "syntax") {
		return nil, errors.Join(fmt.Errorf("%w: the store needs another password, or is older than Redis 7: %w", netclock.ErrConfig, err), s.Close())
	}
	return s, nil
}

// Close ends its connections.
func (s *Store) Close() error { return s.client.Close() }

// Get implements rendezvous.Store, as do the other methods.
func (s *Store) Get(ctx context.Context, key string) (string, error) {
	value, err := s.client.Get(ctx, prefix+key).Result()
	if errors.Is(err, redis.Nil) {
		return "", nil
	}
	return value, err
}

// Put takes one round trip.
func (s *Store) Put(ctx context.Context, values map[string]string, life time.Duration) error {
	batch := s.client.Pipeline()
	for key, value := range values {
		batch.Set(ctx, prefix+key, value, life)
	}
	_, err := batch.Exec(ctx)
	return err
}

// Claim is SET with NX and GET.
func (s *Store) Claim(ctx context.Context, key, value string, life time.Duration) (string, error) {
	held, err := s.client.SetArgs(ctx, prefix+key, value, redis.SetArgs{Mode: "NX", Get: true, TTL: life}).Result()
	if errors.Is(err, redis.Nil) {
		return value, nil
	}
	return held, err
}

// Enrol keeps a key for each member, and a set of their names.
func (s *Store) Enrol(ctx context.Context, members map[string]string, life time.Duration) (map[string]string, error) {
	batch := s.client.Pipeline()
	for name, value := range members {
		batch.Set(ctx, memberPrefix+name, value, life)
		batch.SAdd(ctx, rollKey, name)
	}
	batch.Expire(ctx, rollKey, time.Hour)
	roll := batch.SMembers(ctx, rollKey)
	if _, err := batch.Exec(ctx); err != nil {
		return nil, err
	}
	values, all := map[string]*redis.StringCmd{}, map[string]string{}
	for _, name := range roll.Val() {
		values[name] = batch.Get(ctx, memberPrefix+name)
	}
	_, _ = batch.Exec(ctx) // each has its own error
	for name, value := range values {
		if err := value.Err(); errors.Is(err, redis.Nil) {
			batch.SRem(ctx, rollKey, name)
		} else if all[name] = value.Val(); err != nil {
			return nil, err
		}
	}
	_, err := batch.Exec(ctx)
	return all, err
}
