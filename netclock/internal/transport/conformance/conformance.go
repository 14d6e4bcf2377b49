// Package conformance checks the promises of this module's links. [RunPipes] tests a transport for
// package pipelink, and [Run] any other [netclock.Conn]. Import it from tests only.
//
// A run takes a few seconds of real time. No check depends on speed: a wait fails only after 30 s.
package conformance

import (
	"testing"
	"testing/synctest"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

// Options are the settings that a check asks of a host or a client.
type Options = pipelink.Options

// A Transport is a kind of link to test.
type Transport struct {
	// Listen starts a host. Each check calls it once, and closes the host and its clients.
	Listen func(t *testing.T, options Options) Network
	// IgnoresOptions skips the checks of admission, of rates and of reconnection.
	IgnoresOptions bool
	// InVirtualTime runs each check in a bubble, for a network in memory.
	InVirtualTime bool
}

// A Network is a host and the way to it. The way must lose next to nothing, as loopback does.
type Network struct {
	Host netclock.Conn
	// Connect returns a new client at once, which joins in the background.
	Connect func(options Options) (netclock.Conn, error)
	// SetDown begins or ends an outage, in which nothing gets through and neither end is told.
	// If it is nil, the checks that need it are skipped.
	SetDown func(down bool)
}

// Run tests a transport, with a subtest for each promise of a [netclock.Conn]. Those of a
// [netclock.FlowReporter] and a [netclock.Transferrer] are skipped for a Conn that is not one.
func Run(t *testing.T, transport Transport) {
	for _, check := range []struct {
		name string
		run  func(*world)
	}{
		{"EachClientGetsANewID", eachClientGetsANewID},
		{"TheHostDecidesWhoJoins", theHostDecidesWhoJoins},
		{"AFullHostRefuses", aFullHostRefuses},
		{"ReliableMessagesArriveInOrder", reliableMessagesArriveInOrder},
		{"UnreliableMessagesArriveWhole", unreliableMessagesArriveWhole},
		{"BadSendsFail", badSendsFail},
		{"ABroadcastReachesEveryClient", aBroadcastReachesEveryClient},
		{"TheClockSyncs", theClockSyncs},
		{"CloseDeliversWhatIsQueued", closeDeliversWhatIsQueued},
		{"DisconnectTellsWhy", disconnectTellsWhy},
		{"AClientKeepsItsIDThroughAnOutage", aClientKeepsItsIDThroughAnOutage},
		{"ATransferArrivesWhole", aTransferArrivesWhole},
		{"FlowCountsEveryMessage", flowCountsEveryMessage},
		{"ASlowReaderPushesBack", aSlowReaderPushesBack},
		{"AFloodEndsOnlyItsOwnConnection", aFloodEndsOnlyItsOwnConnection},
	} {
		run := func(t *testing.T) { check.run(&world{T: t, transport: transport}) }
		if transport.InVirtualTime {
			t.Run(check.name, func(t *testing.T) { synctest.Test(t, run) })
		} else {
			t.Run(check.name, run)
		}
	}
}
