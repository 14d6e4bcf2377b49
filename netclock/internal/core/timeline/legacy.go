package timeline

import "time"

// A Legacy is what a client knows of its host's time, for another clock of its process to carry on as the host.
type Legacy struct {
	Timeline Timeline
	// HostTime is the reading at At, by the clocks' Config.Now.
	HostTime time.Duration
	At       time.Time
}
