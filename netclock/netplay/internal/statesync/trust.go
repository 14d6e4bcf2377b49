package statesync

const (
	// A client is trusted until it differs, and again once it has agreed with leastPatience snapshots in a row. Each time
	// that proves wrong it takes patienceGain times as many, up to mostPatience, so that the change does not flap.
	leastPatience, patienceGain, mostPatience = 60, 4, 3840
)

// A trust is whether a client's Step can be left to work out the states.
type trust struct {
	faults   uint8 // as the client last counted them
	agreed   int   // since the last
	patience int
}

func (t *trust) holds() bool { return t.agreed >= t.patience }

// take is given each of the client's acknowledgements, and whether that is of a newer snapshot.
func (t *trust) take(faults uint8, isNews bool) {
	switch {
	case faults != t.faults:
		if t.agreed >= t.patience+mostPatience { // that was a rare one
			t.patience = leastPatience
		} else if t.holds() {
			t.patience = min(max(t.patience*patienceGain, leastPatience), mostPatience)
		}
		t.faults, t.agreed = faults, 0
	case isNews:
		t.agreed = min(t.agreed+1, 2*mostPatience)
	}
}
