package inputsync

import (
	"fmt"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// earlyTurns are those that come while a checkpoint is on its way, so that the match has not run away by the time it is there.
type earlyTurns struct {
	match netclock.MatchID
	log   turnLog
}

func (e *earlyTurns) take(match netclock.MatchID, r *wire.Reader) error {
	if after := turnsFollow(*r); match != e.match || !e.log.Continues(after) {
		*e = earlyTurns{match, newLog(after)}
	}
	if e.log.Read(r, 0); e.log.Size() > maxUnrunBytes {
		return errBehind
	}
	return r.Err()
}

// after gives up the log, or an empty one unless it goes on from a moment.
func (e *earlyTurns) after(moment wire.Moment) turnLog {
	log := e.log
	if moment.Match != e.match || !log.Continues(moment.Tick) {
		log = newLog(moment.Tick)
	}
	*e = earlyTurns{}
	return log
}

// A link cannot carry a match if the turns keep coming, but have fallen further behind in each of slowRounds, and by mostBehind in all.
const slowRound, slowRounds, mostBehind = 4 * time.Second, 4, 5 * time.Second

// A lagWatch finds such a link.
type lagWatch struct {
	at          time.Time
	newest, lag netclock.Tick
	rounds      int
}

func (w *lagWatch) check(newest, clock netclock.Tick, rate netclock.Rate, now time.Time) error {
	if now.Sub(w.at) < slowRound {
		return nil
	}
	lag := clock - newest
	if w.rounds++; newest <= w.newest || lag <= w.lag || now.Sub(w.at) > 2*slowRound {
		w.rounds = 0
	}
	if w.at, w.newest, w.lag = now, newest, lag; w.rounds >= slowRounds && rate.Duration(lag) > mostBehind {
		return fmt.Errorf("%w: the link is too slow for this match: its turns are %.0f s behind, and falling further", netclock.ErrLimit, rate.Duration(lag).Seconds())
	}
	return nil
}
