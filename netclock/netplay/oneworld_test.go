package netplay_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/netplay/netplaytest"
)

// In a tower, the riders walk on a lift that goes up and down.
type (
	tower struct {
		lift   float64 `netplay:"glide"`
		riders []rider
		ticks  int
		missed float64 // the most that any rider has seen the lift away from where it was
	}
	rider struct {
		player netplay.PlayerID `netplay:"id"`
		x, y   float64          `netplay:"glide,teleport=100"`
	}
	towerRules = netplay.Rules[tower, keys]
	towerMatch = netplaytest.Match[tower, keys]
	towerView  = netplay.View[tower]
)

const walkingSpeed = 3 // in a tick

func climb(w *tower, t netplay.Turn[keys]) {
	w.ticks++
	w.lift = 1.5 * math.Abs(float64(w.ticks%200-100))
	for _, id := range t.Joined {
		w.riders = append(w.riders, rider{player: id})
	}
	for i := range w.riders {
		r := &w.riders[i]
		p, _ := t.Player(r.player)
		if r.x, r.y = r.x+walkingSpeed*float64(p.Input.Move), w.lift; p.Input.Fire {
			netplay.Emit(t, p.ID, bang{p.ID})
			w.missed = max(w.missed, math.Abs(netplay.Seen(t, w, p.ID).lift-w.lift))
		}
	}
}

func (w tower) xOf(player netplay.PlayerID) float64 {
	return w.riders[slices.IndexFunc(w.riders, func(r rider) bool { return r.player == player })].x
}

func playTower(t *testing.T, r towerRules, test func(*testing.T, *towerMatch)) {
	t.Helper()
	r.Name, r.Step = "tower", climb
	netplaytest.Run(t, r, setup{Config: quiet}, test)
}

func joinTower(t *testing.T, m *towerMatch, link string, read func() keys, r towerRules) *netplaytest.Peer[tower, keys] {
	r.Name, r.Step = "tower", climb
	return m.JoinWith(steady(t, link), read, r, netplay.Options{})
}

func hideNothing(*tower, netplay.PlayerID) {}

func TestInOneWorldEveryRiderStandsOnTheLiftAndNothingSnaps(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]towerRules{
		"snapshots": {}, "under Hide": {Hide: hideNothing}, "rollback": {Mode: netplay.Rollback}, "lockstep": {Mode: netplay.Lockstep},
	} {
		t.Run(name, func(t *testing.T) {
			playTower(t, r, func(t *testing.T, m *towerMatch) {
				var file bytes.Buffer
				recording, err := m.Host.Game.Record(&file)
				must(t, err)
				peers := []*netplaytest.Peer[tower, keys]{m.Join("lan", restless(1)), m.Join("mobile", restless(2)), m.Join("broadband", restless(3))}
				m.Play(5 * time.Second)
				between := 0
				for _, p := range peers {
					last := slices.Clone(p.View.World.riders)
					p.FrameTime = time.Second / 144
					p.OnDraw = func(v towerView) {
						for i, r := range v.World.riders {
							if math.Abs(r.y-v.World.lift) > 1e-3 || math.Abs(r.x-last[i].x) > 10 || r != v.Interpolated.riders[i] {
								t.Fatalf("the lift is at %v, and a rider at %v after %v", v.World.lift, r, last[i])
							}
						}
						if last = slices.Clone(v.World.riders); math.Mod(v.World.lift, 1.5) != 0 {
							between++
						}
					}
				}
				m.Play(10 * time.Second)
				if w := m.Settle(); between < 3000 || w.missed != 0 {
					t.Errorf("%d Draws were between ticks, and Seen was off by %v", between, w.missed)
				}
				must(t, recording.Close())
				replay, err := netplay.OpenReplay(towerRules{Name: "tower", Step: climb, Mode: r.Mode}, bytes.NewReader(file.Bytes()), nil)
				must(t, err)
				replay.OnMismatch(func(m netplay.Mismatch) { t.Errorf("the replay differs: %v", m) })
				must(t, replay.Seek(replay.Length()-time.Second/120))
				if w := replay.View().World; math.Mod(w.lift, 1.5) == 0 || w.missed != 0 {
					t.Errorf("half a tick before its end, the replay shows %v", w)
				}
			})
		})
	}
}

func TestWithTagsAndTwoWorldsTheOthersAreSeenInThePast(t *testing.T) {
	t.Parallel()
	r := towerRules{Worlds: netplay.TwoWorlds}
	playTower(t, r, func(t *testing.T, m *towerMatch) {
		var pad pad
		p, walker := joinTower(t, m, "far", pad.read, r), joinTower(t, m, "broadband", right, r)
		m.Play(5 * time.Second)
		p.FrameTime = time.Second / 120
		m.Play(time.Second)
		last := p.View.Interpolated.xOf(walker.View.Me)
		p.OnDraw = func(v towerView) {
			x := v.Interpolated.xOf(walker.View.Me)
			if step := (x - last) / (walkingSpeed / 2.0); step < -1e-9 || step > 1.5 || v.World.ticks < v.Interpolated.ticks+15 {
				t.Fatalf("a step of %v, and ticks %d and %d", step, v.World.ticks, v.Interpolated.ticks)
			}
			last = x
		}
		for range 5 {
			p.Path.Cut(200 * ms)
			m.Play(2 * time.Second)
		}
		pad.Fire, p.OnDraw = true, nil
		m.Play(time.Second)
		if w := m.Settle(); w.missed == 0 {
			t.Error("Seen gave the present")
		}
	})
}

func TestAnotherPlayersInputAndEffectComeBeforeTheirSnapshot(t *testing.T) {
	t.Parallel()
	playTower(t, towerRules{}, func(t *testing.T, m *towerMatch) {
		var pad pad
		actor, viewer := joinTower(t, m, "broadband", pad.read, towerRules{}), joinTower(t, m, "broadband", idle, towerRules{})
		heard := gather[bang](viewer.Game)
		m.Play(5 * time.Second)
		for press := 1; press <= 10; press++ {
			start := viewer.View.World.xOf(actor.View.Me)
			pad.Move, pad.Fire = 1, true
			playUntil(t, m, time.Second, "the walk", func() bool { return viewer.View.World.xOf(actor.View.Me) > start })
			if w, _ := viewer.Game.Confirmed(); w.xOf(actor.View.Me) != start || len(*heard) != press {
				t.Errorf("press %d waited for a snapshot, or %d were heard", press, len(*heard))
			}
			pad.Move = 0
			m.Play(time.Second + time.Duration(press)*3*ms)
		}
		if len(*heard) != 10 {
			t.Errorf("%d were heard", len(*heard))
		}
	})
}

func TestUnderHideNoInputIsPassedOnAndAWalkerIsStillDrawnInThePresent(t *testing.T) {
	t.Parallel()
	r := towerRules{Hide: hideNothing}
	playTower(t, r, func(t *testing.T, m *towerMatch) {
		var pad pad
		walker := joinTower(t, m, "far", pad.read, r)
		viewer := m.JoinWith(steady(t, "far"), idle, towerRules{Name: "tower", Hide: hideNothing, Step: func(w *tower, turn netplay.Turn[keys]) {
			if climb(w, turn); slices.ContainsFunc(turn.Players, func(p netplay.Player[keys]) bool { return p.Input.Move != 0 }) {
				t.Fatal("an input has been passed on")
			}
		}}, netplay.Options{})
		m.Play(5 * time.Second)
		pad.Move = 1
		m.Play(1500 * ms)
		viewer.OnDraw = func(v towerView) {
			w, _ := viewer.Game.Confirmed()
			if truth := w.xOf(walker.View.Me) + walkingSpeed*float64(v.World.ticks-w.ticks); math.Abs(v.World.xOf(walker.View.Me)-truth) > walkingSpeed {
				t.Fatalf("drawn at %v, and really at %v", v.World.xOf(walker.View.Me), truth)
			}
		}
		m.Play(2 * time.Second)
		pad.Move, viewer.OnDraw = 0, nil
		m.Play(time.Second)
		if w, _ := viewer.Game.Confirmed(); viewer.View.World.xOf(walker.View.Me) != w.xOf(walker.View.Me) {
			t.Error("it has not come to rest where the walker has")
		}
	})
}

func refusalOf[W any](blend func(W, W, float64) W) error {
	clock, _ := netclock.New(quiet)
	_, err := netplay.New(clock, netplay.Rules[W, keys]{Name: "tags", Step: func(*W, netplay.Turn[keys]) {}, Blend: blend}, nil, nil)
	return err
}

func TestATagThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	type spark struct { //nolint:unused // New reads it
		x float32 `netplay:"glide"`
	}
	//nolint:unused // New reads them
	type faulty struct {
		misspelt  float32 `netplay:"glid"`
		capital   float32 `netplay:"Glide"`
		otherKey  float32 `netpaly:"glide"`
		noNumber  float32 `netplay:"glide,teleport"`
		negative  float32 `netplay:"glide,teleport=-1"`
		alone     float32 `netplay:"teleport=5"`
		both      int     `netplay:"id,glide"`
		text      string  `netplay:"glide"`
		radians   int     `netplay:"angle"`
		floatID   float64 `netplay:"id"`
		placeless int     `netplay:"place"`
		held      any     `netplay:"glide"`
		withFlag  struct {
			x    float32
			isOn bool
		} `netplay:"glide"`
		sparks  []spark
		byFloat map[float64]spark

		fineByPlace []spark `netplay:"place"`
		fineArray   [2]spark
		fineMap     map[string]spark
		fineOthers  float32 `other:"glide"`
	}
	err := refusalOf[faulty](nil)
	for field := range strings.FieldsSeq("misspelt capital otherKey noNumber negative alone both text radians floatID placeless held withFlag.isOn sparks byFloat") {
		if !errors.Is(err, netplay.ErrType) || !strings.Contains(err.Error(), fmt.Sprintf("faulty.%s (", field)) {
			t.Errorf("%s is not named in %v", field, err)
		}
	}
	if strings.Contains(fmt.Sprint(err), "fine") {
		t.Errorf("too much is refused: %v", err)
	}
	if err := refusalOf(func(_, to tower, _ float64) tower { return to }); !errors.Is(err, netclock.ErrConfig) {
		t.Errorf("tags beside a Blend: %v", err)
	}
}

func TestAGlidingIntegerInAnEffectMayDifferFromItsPrediction(t *testing.T) {
	t.Parallel()
	type spark struct {
		At int `netplay:"glide"`
	}
	r := netplay.Rules[int, keys]{Name: "sparks", Step: func(_ *int, t netplay.Turn[keys]) {
		for _, p := range t.Players {
			if p.Input.Fire {
				netplay.Emit(t, p.ID, spark{t.Rand.Int()})
			}
		}
	}, Hide: func(*int, netplay.PlayerID) {}}
	netplaytest.Run(t, r, setup{Config: quiet}, func(t *testing.T, m *netplaytest.Match[int, keys]) {
		var pad pad
		heard := gather[spark](m.Join("far", pad.read).Game)
		m.Play(4 * time.Second)
		pad.Fire = true
		if m.Play(2 * time.Second); len(*heard) != 1 {
			t.Errorf("heard %v", *heard)
		}
	})
}
