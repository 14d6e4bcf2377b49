//go:build !js

package keeper

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// IsAutomatic says whether a game has its secret kept without asking.
const IsAutomatic = false

// mostWindows of one game may run at once.
const mostWindows = 64

var wellFormed = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// A slot is a file with a secret. Beside it are its lock, and a file of its state that is empty unless a game is using it.
type slot struct {
	path string
	// A slot that was not released is taken first, since its game has crashed, and then the one that was used last.
	hasCrashed, usedAt int64
}

// Take returns a secret that no running game has, until release.
func Take(game string) (secret string, release func(), err error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	folder = filepath.Join(folder, "ebitempo", nameOf(game))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", nil, err
	}
	for _, s := range slotsIn(folder) {
		lock := flock.New(s.path + ".lock")
		isFree, err := lock.TryLock()
		if err != nil {
			return "", nil, err
		}
		if !isFree {
			continue
		}
		release = func() {
			_ = os.WriteFile(s.path+".state", nil, 0o600) // at worst, it is taken for one that has crashed
			_ = lock.Unlock()
		}
		if secret, err = s.use(); err != nil {
			release()
		}
		return secret, release, err
	}
	return "", nil, fmt.Errorf("%d windows of this game are open already", mostWindows)
}

func slotsIn(folder string) []slot {
	slots := make([]slot, mostWindows)
	for i := range slots {
		slots[i].path = filepath.Join(folder, strconv.Itoa(i+1))
		if state, err := os.Stat(slots[i].path + ".state"); err == nil {
			slots[i].hasCrashed, slots[i].usedAt = state.Size(), state.ModTime().UnixNano()
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int {
		return cmp.Or(cmp.Compare(b.hasCrashed, a.hasCrashed), cmp.Compare(b.usedAt, a.usedAt))
	})
	return slots
}

func (s slot) use() (secret string, err error) {
	data, err := os.ReadFile(s.path)
	secret = strings.ToUpper(strings.Trim(string(data), "\ufeff \t\r\n"))
	switch {
	case errors.Is(err, fs.ErrNotExist) || (err == nil && secret == ""): // a crash may have left it empty
		secret = rand.Text()
		err = os.WriteFile(s.path, []byte(secret+"\n"), 0o600)
	case err == nil && !wellFormed.MatchString(secret):
		err = fmt.Errorf("%s does not hold a seat's secret; delete it to get a new one", s.path)
	}
	return secret, cmp.Or(err, os.WriteFile(s.path+".state", []byte("in use\n"), 0o600))
}
