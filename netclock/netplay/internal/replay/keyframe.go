package replay

import (
	"encoding/binary"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/match"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// keyframeGap is the most play between two keyframes, and so the most that a seek must run.
const keyframeGap = 8 * time.Second

// A keyframe is a checkpoint in a replay.
type keyframe struct {
	match.Checkpoint
	me   wire.Seat
	past []netclock.Tick // of the states that Seen can reach
}

func (k *keyframe) encode() []byte {
	b := binary.AppendUvarint(k.AppendHead(nil), uint64(k.me))
	b = binary.AppendUvarint(b, uint64(len(k.past)))
	for _, tick := range k.past {
		b = binary.AppendUvarint(b, uint64(k.Tick-tick))
	}
	return append(b, k.State...)
}

func readKeyframe(data []byte) (k keyframe, err error) {
	r := wire.Reader{Rest: data}
	k.Checkpoint, k.me = match.ReadHead(&r), r.Seat()
	for range r.Count(int(k.Rate) + 1) {
		k.past = append(k.past, k.Tick-r.Tick())
	}
	k.State = r.Rest
	return k, r.Err()
}
