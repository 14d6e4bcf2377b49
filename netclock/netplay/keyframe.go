package netplay

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// keyframeGap is the most play between two keyframes, and so the most that a seek must run.
	keyframeGap = 8 * time.Second
	maxTickRate = 1000
)

// A keyframe is a whole state in a replay, and all else that it takes to go on from there.
type keyframe struct {
	constants
	tick  netclock.Tick
	me    PlayerID
	past  []netclock.Tick // of the states that Seen can reach
	state []byte
}

func (k *keyframe) encode() []byte {
	b := wire.Moment{Match: k.match, Tick: k.tick}.Append(nil)
	b = binary.AppendUvarint(b, uint64(k.rate))
	b = binary.BigEndian.AppendUint64(b, math.Float64bits(float64(k.physics)))
	b = append(b, k.secret[:]...)
	b = binary.AppendUvarint(b, uint64(k.me))
	b = binary.AppendUvarint(b, uint64(len(k.past)))
	for _, tick := range k.past {
		b = binary.AppendUvarint(b, uint64(k.tick-tick))
	}
	return append(b, k.state...)
}

func readKeyframe(data []byte) (k keyframe, err error) {
	r := wire.Reader{Rest: data}
	moment := r.Moment()
	k.match, k.tick = moment.Match, moment.Tick
	k.rate = netclock.Rate(r.Count(maxTickRate))
	k.physics = netclock.PhysicsFactor(math.Float64frombits(r.Fixed(8)))
	r.Require(k.rate > 0 && k.physics > 0)
	copy(k.secret[:], r.Take(uint64(len(k.secret))))
	k.me = PlayerID(r.Uvarint())
	for range r.Count(int(k.rate) + 1) {
		k.past = append(k.past, k.tick-r.Tick())
	}
	k.state = r.Rest
	return k, r.Err()
}
