package netplay

// Stats says how a player's or a spectator's game has gone since Start. A dedicated server has only DroppedEffects.
type Stats struct {
	// StarvedFrames are the Frames in which the picture slowed or stood, for want of news from the host.
	Frames, StarvedFrames int64
	// ReplayedTicks counts each tick every time that it is predicted again.
	ReplayedTicks int64
	// Rollbacks counts the wrong guesses that caused those, with Rollback.
	Rollbacks int64
	// States counts the states that the host has sent, and StateBytes what those took.
	States, StateBytes int64
	// DroppedEffects counts those past a limit, on the host and on every end that runs the whole world. The log is told of the first.
	DroppedEffects int64
	// InputDelay is the one in use, in ticks. Behind is how many more the picture trails the clock by,
	// because inputs come too late for that delay.
	InputDelay, Behind int
}

// Stats returns the counts so far.
func (g *Game[W, I]) Stats() (s Stats) {
	if g.client != nil {
		s = Stats(g.client.follower.stats())
	}
	if h := g.anyHost(); h != nil {
		s.DroppedEffects = h.dropped.Load()
	}
	return s
}
