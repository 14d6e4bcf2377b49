// Command demo is an arena game for 2 to 8 players, made for seeing and play-testing network time.
//
// With no flags it runs a host, bots and two clients in one window.
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/ebitempo/ebitempo/demo/internal/cli"
	"github.com/ebitempo/ebitempo/demo/internal/ui"
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

type settings struct {
	cli.Hosting
	host, join, name string
	replay           string
	link             netsim.Profile
	tps              int
	mute, verbose    bool
	autopilot, two   bool
	room             bool
	meeting          roomlink.Options
}

func (s *settings) alone() bool { return s.host == "" && s.join == "" && !s.room }

func (s *settings) speaker() *ui.Speaker {
	if s.mute {
		return nil
	}
	return ui.NewSpeaker()
}

func parse(args []string) (s settings, err error) {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	s.Register(flags, 3)
	flags.StringVar(&s.host, "host", "", "host on this `address`, and print the string to join with; :4433 is open to the network")
	flags.BoolVar(&s.room, "room", false, "host a room, and print its code")
	flags.StringVar(&s.join, "join", "", "join by a code, a link, or the `string` that a host printed; or ask a server for a \"new\" match or for \"quick\" play")
	flags.StringVar(&s.meeting.Rendezvous, "rendezvous", "", "the `name` or URL of the one that has the codes; default: this machine")
	flags.BoolVar(&s.meeting.Insecure, "insecure", false, "allow a rendezvous with no certificate")
	flags.StringVar(&s.name, "name", "Player", "your name")
	flags.StringVar(&s.replay, "replay", "", "watch the replay in this `file`")
	link := flags.String("link", "", "put your connection behind a simulated link: lan, wifi, mobile, awful and others")
	flags.IntVar(&s.tps, "tps", ebiten.DefaultTPS, "Updates per second; 0 for one in each frame")
	flags.BoolVar(&s.autopilot, "autopilot", false, "let a bot fly your ship until you steer")
	flags.BoolVar(&s.two, "two", false, "with -host, -room or -join, let a second player share this keyboard")
	flags.BoolVar(&s.mute, "mute", false, "play no sound")
	flags.BoolVar(&s.verbose, "verbose", false, "print the tick and the ships' positions twice a second")
	if err := s.Parse(flags, args); err != nil {
		return s, err
	}
	switch {
	case s.host != "" && s.join != "":
		return s, errors.New("give -host or -join, not both")
	case s.room && s.host+s.join != "":
		return s, errors.New("-room goes with neither -host nor -join")
	case s.room && *link != "":
		return s, errors.New("-link is for those who join a room")
	case s.replay != "" && (!s.alone() || s.Record != ""):
		return s, errors.New("-replay goes with none of -host, -room, -join and -record")
	case s.two && s.alone():
		return s, errors.New("-two goes with -host, -room or -join")
	case s.tps != 0 && (s.tps < 10 || s.tps > 1000):
		return s, fmt.Errorf("-tps is %d, want 10 to 1000, or 0", s.tps)
	case *link != "":
		s.link, err = netsim.Named(*link)
	case s.alone():
		s.link, err = netsim.Named("wifi")
	}
	return s, err
}

func run(args []string) (err error) {
	s, err := parse(args)
	if err != nil {
		return err
	}
	var shown show = &game{}
	if s.replay != "" {
		shown = &playback{}
	}
	defer func() { err = errors.Join(err, shown.close()) }()
	if err := shown.open(s); err != nil {
		return err
	}
	return runWindow(shown, s.tps)
}

func main() { cli.Main("demo", run) }
