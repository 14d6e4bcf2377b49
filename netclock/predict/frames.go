package predict

import "time"

// A frameMeter measures the usual wait for an Advance.
type frameMeter struct {
	count        int
	last         time.Duration // local time
	lastWasHitch bool
	// longest holds the longest wait in each of the last few spans of longestFrame.
	// Counting Advances would not do: a slow frame has several in a row.
	longest [4]time.Duration
	spans   int
	inSpan  time.Duration
}

// note takes the time of a frame. The wait for the first after a restart says nothing.
func (m *frameMeter) note(now time.Duration, first bool) {
	wait := now - m.last
	m.lastWasHitch = m.isHitch(now)
	m.count++
	m.last = now
	if first {
		return
	}
	if m.inSpan >= longestFrame {
		m.spans++
		m.inSpan = 0
		m.longest[m.spans%len(m.longest)] = 0
	}
	current := &m.longest[m.spans%len(m.longest)]
	*current = max(*current, min(wait, longestFrame))
	m.inSpan += wait
}

// usual returns the second longest of the recent waits, so that one hitch does not count.
func (m *frameMeter) usual() time.Duration {
	if m.spans == 0 {
		return time.Second / 60
	}
	var first, second time.Duration
	for _, wait := range m.longest {
		second = max(second, min(first, wait))
		first = max(first, wait)
	}
	return second
}

// isHitch reports whether the frame that runs now comes unusually late.
func (m *frameMeter) isHitch(now time.Duration) bool {
	return now-m.last > m.usual()*3/2+5*time.Millisecond
}
