package netplay_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
)

// steps returns a list that gets how far a ship has moved in each Draw, in ticks' worth.
func steps(p *peer, of func(view) *ship) *[]float64 {
	var moves []float64
	last := of(p.View).X
	p.OnDraw = func(v view) {
		x := of(v).X
		moves = append(moves, float64(x-last)/shipSpeed)
		last = x
	}
	return &moves
}

func own(v view) *ship { return v.Predicted.ship(v.Me) }

func TestTheOwnShipAnswersAtOnceAndBothGlide(t *testing.T) {
	t.Parallel()
	withSnapshots(t, setup{}, func(t *testing.T, m *match) {
		var pad pad
		pilot, watcher := m.Join("mobile", pad.read), m.Join("wifi", idle)
		pilot.FrameTime, watcher.FrameTime = time.Second/144, time.Second/144
		m.Play(10 * time.Second)
		pad.Move = 1
		m.Play(30 * time.Millisecond)
		if own(pilot.View).X == 0 {
			t.Error("30 ms after the press, the own ship has not moved")
		}
		m.Play(time.Second)
		owns := steps(pilot, own)
		others := steps(watcher, func(v view) *ship { return v.Interpolated.ship(pilot.View.Me) })
		m.Play(5 * time.Second)
		for name, moves := range map[string][]float64{"own": *owns, "other's": *others} {
			const even = 60.0 / 144
			if least, most := slices.Min(moves), slices.Max(moves); least < 0.6*even || most > 1.4*even {
				t.Errorf("the %s ship moves by %.2f to %.2f ticks in a Draw, want about %.2f", name, least, most, even)
			}
		}
	})
}

func TestAGameWithNoBlendIsDrawnInWholeTicks(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Blend = nil
	play(t, r, setup{}, func(t *testing.T, m *match) {
		p := m.Join("wifi", right)
		p.FrameTime = time.Second / 144
		m.Play(3 * time.Second)
		before := p.View.Interpolated.ship(p.View.Me).X
		moves := steps(p, own)
		m.Play(time.Second)
		if slices.ContainsFunc(*moves, func(move float64) bool { return move != 0 && move != 1 }) {
			t.Errorf("moves %v", *moves)
		}
		if ticks := (p.View.Interpolated.ship(p.View.Me).X - before) / shipSpeed; ticks < 55 || ticks > 65 {
			t.Errorf("the interpolated ship went %d ticks' worth in a second", ticks)
		}
	})
}

func TestAPredictionThatWasRightReplaysNothingAndStartsNoFade(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"lan", "far"} {
		blends, r := 0, brawl()
		r.Blend = func(from, to world, factor float64) world {
			blends++
			return blend(from, to, factor)
		}
		play(t, r, setup{}, func(t *testing.T, m *match) {
			p := m.JoinWith(steady(t, link), restless(1), r, netplay.Options{})
			m.Play(5 * time.Second)
			before := p.Game.Stats()
			blends = 0
			m.Play(3 * time.Second)
			frames, replayed := p.Game.Stats().Frames-before.Frames, p.Game.Stats().ReplayedTicks-before.ReplayedTicks
			if replayed > 0 || int64(blends) > 4*frames {
				t.Errorf("%s: %d ticks replayed and %d Blends in %d frames", link, replayed, blends, frames)
			}
		})
	}
}

func TestACorrectionIsEasedAndALeapIsNot(t *testing.T) {
	t.Parallel()
	for _, to := range []int{teleport / 10, 10 * teleport} {
		t.Run(fmt.Sprint(to), func(t *testing.T) {
			inModes(t, modes[:2], setup{}, func(t *testing.T, m *match) {
				p := m.Join("mobile", idle)
				m.Play(3 * time.Second)
				moves := steps(p, own)
				must(t, netplay.Command(p.Game, leap{to}))
				m.Play(2 * time.Second)
				share := slices.Max(*moves) * shipSpeed / float64(to)
				isLeap := to > teleport
				if own(p.View).X != to || slices.Min(*moves) < 0 || (isLeap && share != 1) || (!isLeap && share > 0.1) {
					t.Errorf("it came to %d, by at most %.2f of the way in a Draw: %v", own(p.View).X, share, slices.Compact(*moves))
				}
			})
		})
	}
}

func TestTheOwnShotShowsAtOnceAndBecomesTheHosts(t *testing.T) {
	t.Parallel()
	for _, link := range firstOf(1, "mobile", "lan", "awful") {
		t.Run(link, func(t *testing.T) {
			withSnapshots(t, setup{}, func(t *testing.T, m *match) {
				var pad pad
				p := m.Join(link, pad.read)
				m.Play(5 * time.Second)
				drawn, popped := map[netplay.ID]int{}, map[netplay.ID]bool{}
				p.OnDraw = func(v view) {
					if len(v.Predicted.Shots) > 1 {
						t.Fatalf("a double: %v", v.Predicted.Shots)
					}
					for _, s := range v.Predicted.Shots {
						if last, seen := drawn[s.ID]; seen && (s.X < last || s.X > last+2*shotSpeed) {
							popped[s.ID] = true
						}
						drawn[s.ID] = s.X
					}
				}
				const shots = 20
				for range shots {
					pad.Fire = true
					m.Play(40 * time.Millisecond)
					if len(p.View.Predicted.Shots) != 1 {
						t.Error("40 ms after the press there is no shot")
					}
					m.Play(1200 * time.Millisecond)
				}
				// A shot whose input is late starts again from where the host will fire it. On this link that is about one in a hundred.
				if mayPop := map[string]int{"awful": 3}[link]; len(popped) > mayPop {
					t.Errorf("%d shots popped", len(popped))
				}
				if len(drawn) != shots {
					t.Errorf("%d shots were drawn, want %d", len(drawn), shots)
				}
			})
		})
	}
}

func TestAShotWhoseInputIsLateStaysInThePicture(t *testing.T) {
	t.Parallel()
	withSnapshots(t, setup{}, func(t *testing.T, m *match) {
		var pad pad
		link := named(t, "broadband")
		link.Up.Loss = 0
		p := m.JoinWith(link, pad.read, brawl(), netplay.Options{})
		bangs, mismatches := gather[bang](p.Game), gatherMismatches(p)
		m.Play(5 * time.Second)

		slow := link
		slow.Up.Delay += 120 * time.Millisecond
		p.Path.Set(slow)
		pad.Fire = true
		m.Play(40 * time.Millisecond)
		wasMissing, id := false, p.View.Predicted.Shots[0].ID
		p.OnDraw = func(v view) {
			wasMissing = wasMissing || v.Interpolated.ship(v.Me).Missing
			if len(v.Predicted.Shots) != 1 || v.Predicted.Shots[0].ID != id {
				t.Fatalf("the shots are %v", v.Predicted.Shots)
			}
		}
		m.Play(300 * time.Millisecond)
		p.OnDraw = nil
		if w := m.Settle(); !wasMissing || w.Fired != 1 || len(*bangs) != 1 || len(*mismatches) > 0 {
			t.Errorf("late %v, fired %d, heard %d, told of %v", wasMissing, w.Fired, len(*bangs), *mismatches)
		}
	})
}

func TestAShotThatTheHostRefusesVanishes(t *testing.T) {
	t.Parallel()
	strict := brawl()
	strict.Legal = func(k keys) bool { return !k.Fire }
	play(t, strict, setup{}, func(t *testing.T, m *match) {
		var pad pad
		p := m.JoinWith(named(t, "mobile"), pad.read, brawl(), netplay.Options{})
		m.Play(3 * time.Second)
		pad.Fire = true
		m.Play(50 * time.Millisecond)
		shown := len(p.View.Predicted.Shots)
		m.Play(300 * time.Millisecond)
		if shown != 1 || len(p.View.Predicted.Shots) != 0 {
			t.Errorf("%d shots, and then %v", shown, p.View.Predicted.Shots)
		}
	})
}

func TestAtOneFrameASecondThePictureStays(t *testing.T) {
	t.Parallel()
	inEachSetup(t, setup{}, func(t *testing.T, m *match) {
		slow, other := m.Join("broadband", idle), m.Join("broadband", right)
		m.Play(2 * time.Second)
		slow.FrameTime = 1100 * time.Millisecond
		slow.OnDraw = func(v view) {
			if !v.Ready || own(v) == nil || v.Interpolated.ship(other.View.Me) == nil {
				t.Errorf("an empty picture: %+v", v)
			}
		}
		m.Play(20 * time.Second)
		slow.OnDraw = nil
		if behind := (own(other.View).X - slow.View.Interpolated.ship(other.View.Me).X) / shipSpeed; behind > 4*60 {
			t.Errorf("the picture is %d ticks old", behind)
		}
	})
}

func TestStepCanAskWhatAPlayerSaw(t *testing.T) {
	t.Parallel()
	r := brawl()
	r.Step = func(w *world, t netplay.Turn[keys]) {
		for _, p := range t.Players {
			if p.Input.Fire {
				w.Notes = append(w.Notes, note{netclock.Tick(netplay.Seen(t, w, p.ID).Ships[0].X), p.ID, "saw"})
			}
		}
		step(w, t)
	}
	play(t, r, setup{HostInput: right}, func(t *testing.T, m *match) {
		m.Play(time.Second)
		var pad pad
		p := m.Join("far", pad.read)
		m.Play(5 * time.Second)
		saw := p.View.Interpolated.Ships[0].X
		pad.Fire = true
		m.Play(time.Second)
		w := m.Settle()
		judged := int(w.Notes[len(w.Notes)-1].Tick)
		if off := float64(judged-saw) / shipSpeed; off < -0.1 || off > 1.1 { // the input is read a frame after that Draw
			t.Errorf("the player saw %d, and the host judged by %d", saw, judged)
		}
	})
}
