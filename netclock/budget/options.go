package budget

import (
	"errors"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/setting"
)

// Options are the limits of a Budget. nil, and a zero field, mean the default.
type Options struct {
	// MaxBank is the most time that a client can save up, and so ever gain. Make it
	// longer than a delay spike, or the spike's frames stay queued. MaxFrame to 1 min, default 500 ms.
	MaxBank time.Duration
	// MinFrame and MaxFrame bound a frame's duration. 1 µs to 1 s; default 1 ms and 100 ms.
	MinFrame, MaxFrame time.Duration
	// MaxWait is how much time is granted with no frame run before a missing one is given
	// up for a later one. 1 ms to 1 min, default 250 ms.
	MaxWait time.Duration
	// Window is how many frames may wait, and how many past ones are remembered. 1 to 65536, default 256.
	Window int
}

func (o *Options) filled() (f Options, err error) {
	if o != nil {
		f = *o
	}
	err = errors.Join(
		setting.Fill("MinFrame", &f.MinFrame, time.Millisecond, time.Microsecond, time.Second),
		setting.Fill("MaxFrame", &f.MaxFrame, 100*time.Millisecond, f.MinFrame, time.Second),
		setting.Fill("MaxBank", &f.MaxBank, 500*time.Millisecond, f.MaxFrame, time.Minute),
		setting.Fill("MaxWait", &f.MaxWait, 250*time.Millisecond, time.Millisecond, time.Minute),
		setting.Fill("Window", &f.Window, 256, 1, 1<<16),
	)
	return f, err
}
