package netplay

import "github.com/ebitempo/ebitempo/netclock"

// A filter is a link whose events netplay sees first, so that the game's handlers get only the game's own messages.
type filter struct {
	netclock.Link
	take func(netclock.LinkEvent) (taken bool)
	// relayed, if set, gets the datagrams of PredictChannel, on the link's goroutines.
	relayed func(from netclock.PeerID, data []byte)
}

func (f *filter) Attach(receive func(netclock.PeerID, netclock.Channel, []byte)) (detach func(), err error) {
	return f.Link.Attach(func(from netclock.PeerID, channel netclock.Channel, data []byte) {
		if channel == netclock.PredictChannel && f.relayed != nil {
			f.relayed(from, data)
		} else {
			receive(from, channel, data)
		}
	})
}

func (f *filter) Poll() (netclock.LinkEvent, bool) {
	const patience = 1 << 14 // a link that never runs dry must not hold up the frame
	for range patience {
		if e, ok := f.Link.Poll(); !ok || !f.take(e) {
			return e, ok
		}
	}
	return netclock.LinkEvent{}, false
}
