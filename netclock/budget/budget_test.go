package budget_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/budget"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

const ms = time.Millisecond

type frame = budget.Frame[string]

var must = linktest.Must

func newBudget(t testing.TB, options *budget.Options) *budget.Budget[string] {
	b, err := budget.New[string](options)
	must(t, err)
	return b
}

// turn grants, adds frames given as number and ms, and runs. It returns what ran, then pending, processed and remaining.
func turn(t *testing.T, b *budget.Budget[string], grant time.Duration, frames ...[2]int) string {
	b.Grant(grant * ms)
	for _, f := range frames {
		must(t, b.Add(frame{Number: budget.FrameNumber(f[0]), Duration: time.Duration(f[1]) * ms}))
	}
	var ran []budget.FrameNumber
	b.Run(func(f frame) {
		if ran = append(ran, f.Number); !b.Updating() {
			t.Error("not updating in a step")
		}
	})
	if b.Updating() || b.Allowed() != b.Processed()+b.Remaining() {
		t.Error("inconsistent after Run")
	}
	return fmt.Sprint(ran, b.PendingFrame(), b.Processed().Milliseconds(), b.Remaining().Milliseconds())
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStarvedThenABurst(t *testing.T) {
	b := newBudget(t, nil)
	expect(t, turn(t, b, 16, [2]int{0, 16}), "[0] 1 16 0")
	expect(t, turn(t, b, 16), "[] 1 16 16")
	expect(t, turn(t, b, 16, [2]int{1, 16}, [2]int{2, 16}), "[1 2] 3 48 0")
}

func TestAClientThatRunsTooFast(t *testing.T) {
	b := newBudget(t, nil)
	expect(t, turn(t, b, 16, [2]int{0, 16}, [2]int{1, 16}), "[0] 1 16 0")
	expect(t, turn(t, b, 16, [2]int{2, 16}, [2]int{3, 16}), "[1] 2 32 0")
}

func TestALostFrameIsWaitedForAndThenGivenUp(t *testing.T) {
	for wait, want := range map[time.Duration]string{32 * ms: "[2] 3 36 12", 33 * ms: "[] 1 16 32"} {
		b := newBudget(t, &budget.Options{MaxWait: wait})
		expect(t, turn(t, b, 16, [2]int{0, 16}), "[0] 1 16 0")
		expect(t, turn(t, b, 32, [2]int{2, 20}), want)
		turn(t, b, 2)
		expect(t, turn(t, b, 50, [2]int{1, 16}, [2]int{2, 20})+fmt.Sprint(" ", b.GivenUp()), "[] 3 36 64 1")
	}
}

func TestTheHighestAllowedFrameHoldsFramesBack(t *testing.T) {
	b := newBudget(t, nil)
	b.SetMaxAllowedFrame(0)
	expect(t, turn(t, b, 50, [2]int{0, 10}, [2]int{1, 10}), "[0] 1 10 40")
	b.SetMaxAllowedFrame(9)
	expect(t, turn(t, b, 0)+fmt.Sprint(" ", b.MaxAllowedFrame()), "[1] 2 20 30 1")
}

func TestOnlyARollbackRunsAFrameTwice(t *testing.T) {
	b := newBudget(t, &budget.Options{MaxWait: 10 * ms, Window: 5})
	turn(t, b, 30, [2]int{0, 10}, [2]int{1, 20}, [2]int{3, 5})
	expect(t, turn(t, b, 10), "[3] 4 35 5")
	must(t, b.IncrementProcessed(4*ms))
	var times []time.Duration
	for n := range budget.FrameNumber(7) {
		if at, ok := b.TimeAt(n); ok {
			times = append(times, at)
		}
	}
	expect(t, fmt.Sprint(times), "[0s 10ms 30ms 30ms 35ms 39ms]")
	must(t, b.SetProcessed(times[1], 1))
	expect(t, turn(t, b, 0, [2]int{2, 1})+fmt.Sprint(" ", b.GivenUp()), "[1 3] 4 35 5 1")
	if !errors.Is(b.SetProcessed(0, 9), budget.ErrFrame) || !errors.Is(b.SetProcessed(time.Hour, 1), budget.ErrDuration) ||
		!errors.Is(b.IncrementProcessed(time.Second), budget.ErrDuration) {
		t.Error("an impossible change was taken")
	}
}

func TestAbsurdFramesAreRefused(t *testing.T) {
	b := newBudget(t, nil)
	for f, want := range map[frame]error{
		{Number: -1, Duration: ms}: budget.ErrFrame, {Number: 256, Duration: ms}: budget.ErrFrame,
		{Number: math.MaxInt64, Duration: ms}: budget.ErrFrame, {Duration: 0}: budget.ErrDuration,
		{Duration: -time.Second}: budget.ErrDuration, {Duration: math.MaxInt64}: budget.ErrDuration,
	} {
		if err := b.Add(f); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", f, err, want)
		}
	}
	expect(t, turn(t, b, 1e9), "[] 0 0 500")
	if _, err := budget.New[string](&budget.Options{MaxBank: ms}); !errors.Is(err, netclock.ErrConfig) {
		t.Error(err)
	}
}

func TestAClientTwiceAsFastNeverGainsMoreThanTheBank(t *testing.T) {
	for seed := range uint64(50) {
		random, b := rand.New(rand.NewPCG(seed, 5)), newBudget(t, nil)
		var granted, ran, mostBehind time.Duration
		next, last := budget.FrameNumber(0), budget.FrameNumber(-1)
		for turn := range 5000 {
			b.Grant(16 * ms)
			granted += 16 * ms
			mostBehind = max(mostBehind, granted-ran)
			for range 2 {
				// It also hoards time by going quiet, and skips frames.
				if turn%500 > 100 && b.Add(frame{Number: next, Duration: time.Duration(1+random.IntN(31)) * ms}) == nil {
					next += 1 + budget.FrameNumber(random.IntN(200)/199)
				}
			}
			b.Run(func(f frame) {
				if f.Number <= last {
					t.Fatalf("seed %d: frame %d ran after %d", seed, f.Number, last)
				}
				ran, last = ran+f.Duration, f.Number
			})
			// Over any stretch of time, and not only since the start.
			if gain := mostBehind - (granted - ran); ran > granted || gain > 500*ms {
				t.Fatalf("seed %d: ran %v of %v, a gain of %v", seed, ran, granted, gain)
			}
		}
		if ran < granted*7/10 {
			t.Errorf("seed %d: ran only %v of %v", seed, ran, granted)
		}
	}
}

func TestAnHonestClientOnMobileLosesNoFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the packets in flight land
		mobile, _ := netsim.Named("mobile")
		link := linktest.CloseLater(t, netsim.NewHost())
		conn := linktest.CloseLater(t, link.Connect(netsim.NewPath(mobile, 1)))
		host, client := linktest.Start(t, netclock.Config{}, link), linktest.Start(t, netclock.Config{}, conn)
		b := newBudget(t, nil)
		host.OnMessage(func(m netclock.Message) {
			for i, length := range m.Data[8:] {
				number := budget.FrameNumber(binary.BigEndian.Uint64(m.Data)) + budget.FrameNumber(i)
				must(t, b.Add(frame{Number: number, Duration: time.Duration(length) * ms}))
			}
		})
		host.OnTick(func(s netclock.Step) {
			b.Grant(s.Delta)
			b.Run(func(frame) {})
			must(t, link.Send(netclock.Everyone, binary.BigEndian.AppendUint64(nil, uint64(b.PendingFrame()))))
		})
		var lengths []byte
		var acknowledged uint64
		var sentUpTo time.Duration
		client.OnMessage(func(m netclock.Message) { acknowledged = max(acknowledged, binary.BigEndian.Uint64(m.Data)) })
		linktest.Play(10*time.Minute, func() {
			now := client.Time().Truncate(ms)
			if sentUpTo > 0 {
				lengths = append(lengths, byte((now-sentUpTo)/ms))
				must(t, conn.Send(netclock.HostID, slices.Concat(binary.BigEndian.AppendUint64(nil, acknowledged), lengths[acknowledged:])))
			}
			sentUpTo = now
		}, host, client)
		if behind := len(lengths) - int(b.PendingFrame()); b.GivenUp() != 0 || behind > 12 || len(lengths) < 35_000 {
			t.Errorf("%d of %d frames given up, %d behind", b.GivenUp(), len(lengths), behind)
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	account := newBudget(b, nil)
	b.ReportAllocs()
	for b.Loop() {
		account.Grant(16 * ms)
		must(b, account.Add(frame{Number: account.PendingFrame(), Duration: 16 * ms}))
		account.Run(func(frame) {})
	}
}
