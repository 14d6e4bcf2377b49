package hosting

import (
	"errors"
	"fmt"
	"os"

	"github.com/ebitempo/ebitempo/demo/internal/arena"
	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// A Recording is a replay with its file. A nil one is none.
type Recording struct {
	replay *netplay.Recording
	file   *os.File
}

// Record begins a replay, unless the name is "". It replaces no file.
func Record(game *arena.Game, name string) (*Recording, error) {
	if name == "" {
		return nil, nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot record: %w", err)
	}
	replay, err := game.Record(file)
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(name))
	}
	return &Recording{replay, file}, nil
}

// Close returns why the replay is not whole, if so.
func (r *Recording) Close() error {
	if r == nil {
		return nil
	}
	err := r.replay.Close()
	if errors.Is(err, netclock.ErrNotHost) {
		fmt.Println("The replay ends where another player began to host.")
		err = nil
	}
	return errors.Join(err, r.file.Close())
}
