// Command probe hosts or joins a room, natively or in a browser, and prints what comes of it.
//
//	probe RENDEZVOUS play|flood PLAYERS [CODE]
package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

func must[T any](value T, err error) T {
	if err != nil {
		fmt.Println("failed:", err)
		os.Exit(1)
	}
	return value
}

func main() {
	options := &roomlink.Options{Rendezvous: os.Args[1], Insecure: true}
	var conn *roomlink.Conn
	if len(os.Args) > 4 {
		conn = must(roomlink.Join("probe", os.Args[4], options))
	} else {
		conn = must(roomlink.Host("probe", options))
		fmt.Println("code", conn.Code(), conn.Link())
	}
	if os.Args[2] == "flood" {
		flood(conn)
	} else {
		play(conn, must(strconv.Atoi(os.Args[3])))
	}
}

// Each player's presses count for 30 ticks, and for 30 more once the first host is away.
type world struct {
	Presses []int
	Mixed   uint64
}

func play(conn *roomlink.Conn, players int) {
	reach := func(w world, first, presses int) bool {
		return len(w.Presses) > players && slices.Min(w.Presses[first:]) >= presses
	}
	var gaps []time.Duration
	last := time.Now()
	step := func(w *world, t netplay.Turn[uint8]) {
		if gap := time.Since(last); isHidden() && gap > time.Millisecond { // only the host's own Steps run then
			if gaps = append(gaps, gap); len(gaps)%30 == 0 {
				fmt.Println("hidden, with a median gap of", slices.Sorted(slices.Values(gaps[len(gaps)-30:]))[15].Milliseconds())
			}
		}
		last = time.Now()
		most := 30
		for _, p := range t.Players {
			if p.ID == 1 && p.Away {
				most = 60
			}
			w.Presses = append(w.Presses, make([]int, max(int(p.ID)+1-len(w.Presses), 0))...)
			if p.Input != 0 && !p.Away && w.Presses[p.ID] < most {
				w.Presses[p.ID]++
				w.Mixed = w.Mixed*31 + uint64(p.Input) + t.Rand.Uint64()
			}
		}
	}
	clock := must(netclock.New(netclock.Config{}))
	game := must(netplay.New(clock, netplay.Rules[world, uint8]{Name: "probe", Step: step}, func() uint8 { return uint8(time.Now().UnixMilli()) | 1 }, nil))
	must(0, game.Start(conn))
	for hasBegun, hasEnded, hasOutlived := false, false, false; ; awaitFrame() {
		clock.Advance()
		w, _ := game.Confirmed()
		if must(0, game.Err()); !hasBegun && len(w.Presses) > 1 && w.Presses[1] >= 30 {
			hasBegun = true
			route, _ := conn.Route(netclock.HostID)
			fmt.Println("playing", route)
		}
		if !hasEnded && reach(w, 1, 30) {
			hasEnded = true
			fmt.Println("final", w)
		}
		if !hasOutlived && reach(w, 2, 60) {
			hasOutlived = true
			fmt.Println("outlived", w, "hosts:", conn.ID() == netclock.HostID)
		}
	}
}

// flood sends 66 KB/s beside some reliable messages, and prints how old those of the other end are. Both have the machine's clock.
func flood(conn *roomlink.Conn) {
	const seconds = 20
	var ages []time.Duration
	var start time.Time
	var route roomlink.Route
	message := make([]byte, 1100)
	for sent := 0; ; time.Sleep(2 * time.Millisecond) {
		for event, ok := conn.Poll(); ok; event, ok = conn.Poll() {
			if event.Kind == netclock.PeerJoined {
				start = time.Now()
				route, _ = conn.Route(event.Peer)
			} else if event.Kind == netclock.PeerMessage && !event.Reliable {
				ages = append(ages, time.Since(time.UnixMicro(int64(binary.BigEndian.Uint64(event.Data)))))
			}
		}
		for ; !start.IsZero() && sent < int(60*time.Since(start).Seconds()); sent++ {
			binary.BigEndian.PutUint64(message, uint64(time.Now().UnixMicro()))
			if _ = conn.Send(netclock.Everyone, message); sent%6 == 0 {
				_ = conn.SendReliable(netclock.Everyone, message[:16])
			}
			if slices.Sort(ages); sent == 60*seconds {
				fmt.Println("ages", ages[len(ages)/2].Milliseconds(), ages[len(ages)*99/100].Milliseconds(), "KB/s", len(ages)*len(message)/1000/seconds, route)
			}
		}
	}
}
