package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebitempo/ebitempo/netclock"
)

// otherOffers are what the usual grid lacks: traffic one way, and links whose bandwidth is the limit.
var otherOffers = []offer{
	{RoundTrip: 150, Loss: 5, Rate: 66, Size: 1100, Way: downOnly},
	{RoundTrip: 150, Loss: 5, Rate: 66, Size: 1100, Way: upOnly},
	{RoundTrip: 250, Loss: 1, Rate: 66, Size: 1100, Way: downOnly},
	{RoundTrip: 40, Bandwidth: 125, Rate: 200, Size: 1100, Way: downOnly},
	{RoundTrip: 40, Bandwidth: 50, Rate: 66, Size: 100, Way: upOnly},
	{RoundTrip: 100, Bandwidth: 125, Rate: 200, Size: 1100, Way: bothWays},
	{RoundTrip: 150, Loss: 1, Bandwidth: 50, Rate: 66, Size: 1100, Way: downOnly},
}

// levelOffers are those beside which a level is sent.
var levelOffers = []offer{
	{RoundTrip: 40, Bandwidth: 250, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 40, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 100, Loss: 2, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 150, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 150, Loss: 5, Rate: 66, Size: 1100, Way: downOnly},
	{RoundTrip: 250, Bandwidth: 250, Rate: 66, Size: 1100, Way: downOnly},
	{RoundTrip: 250, Loss: 1, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 250, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
}

// tcpOffers are those that are also sent over TCP.
var tcpOffers = []offer{
	{RoundTrip: 40, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 40, Loss: 1, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 40, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 150, Loss: 1, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 150, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 150, Loss: 5, Rate: 66, Size: 1100, Way: downOnly},
	{RoundTrip: 250, Loss: 1, Rate: 15, Size: 250, Way: downOnly},
	{RoundTrip: 250, Loss: 5, Rate: 15, Size: 250, Way: downOnly},
}

// numbers is a flag that holds a list.
type numbers []float64

func (n *numbers) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(*n), "[]"), " ", ",")
}

func (n *numbers) Set(list string) error {
	*n = nil
	for text := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("want numbers with commas")
		}
		*n = append(*n, number)
	}
	return nil
}

// A grid is the offers of every combination of its numbers.
type grid struct {
	roundTrips, losses, rates, sizes numbers
	jitter, bandwidth                float64
	way                              string
}

// gridFlags are the flags that replace the usual rows.
var gridFlags = []string{"rtt", "loss", "rate", "size", "jitter", "bandwidth", "way"}

func (g *grid) register(flags *flag.FlagSet) {
	*g = grid{roundTrips: numbers{40, 150, 250}, losses: numbers{0, 1, 5}, rates: numbers{15, 66, 200}, sizes: numbers{100, 1100}}
	flags.Var(&g.roundTrips, "rtt", "a `list` of round trips in ms")
	flags.Var(&g.losses, "loss", "a `list` of losses in %, each way")
	flags.Var(&g.rates, "rate", "a `list` of what the game offers, in KB/s")
	flags.Var(&g.sizes, "size", "a `list` of the sizes of its messages, in bytes")
	flags.Float64Var(&g.jitter, "jitter", 0, "the mean extra delay in `ms`, each way")
	flags.Float64Var(&g.bandwidth, "bandwidth", 0, "what the link carries in `KB/s`, with a queue of 100 ms; 0 for no limit")
	flags.StringVar(&g.way, "way", bothWays, "which way the game sends: both, down or up")
}

func (g *grid) offers() (offers []offer, err error) {
	for _, roundTrip := range g.roundTrips {
		for _, loss := range g.losses {
			for _, rate := range g.rates {
				for _, size := range g.sizes {
					o := offer{roundTrip, g.jitter, loss, g.bandwidth, rate, int(size), g.way}
					if err := o.validate(); err != nil {
						return nil, err
					}
					offers = append(offers, o)
				}
			}
		}
	}
	return offers, nil
}

func (o offer) validate() error {
	switch {
	case !(o.RoundTrip >= 1 && o.RoundTrip <= 2000):
		return fmt.Errorf("-rtt is %g, want 1 to 2000", o.RoundTrip)
	case !(o.Loss >= 0 && o.Loss <= 50):
		return fmt.Errorf("-loss is %g, want 0 to 50", o.Loss)
	case !(o.Rate >= 1 && o.Rate <= 10_000):
		return fmt.Errorf("-rate is %g, want 1 to 10000", o.Rate)
	case o.Size < stampSize || o.Size > netclock.MaxDatagramSize:
		return fmt.Errorf("-size is %d, want %d to %d", o.Size, stampSize, netclock.MaxDatagramSize)
	case !slices.Contains([]string{bothWays, downOnly, upOnly}, o.Way):
		return fmt.Errorf("-way is %q, want both, down or up", o.Way)
	case !(o.Jitter >= 0 && o.Jitter <= 1000):
		return fmt.Errorf("-jitter is %g, want 0 to 1000", o.Jitter)
	case !(o.Bandwidth >= 0 && o.Bandwidth <= 100_000):
		return fmt.Errorf("-bandwidth is %g, want 0 to 100000", o.Bandwidth)
	}
	return nil
}
