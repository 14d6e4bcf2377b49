package ticker

// BatchSize returns how many of the owed ticks the next step covers, with this many steps
// left in the frame. The steps' sizes differ by at most one, and the larger come first.
func BatchSize(owed int64, stepsLeft, maxBatch int) int {
	return int(min((owed+int64(stepsLeft)-1)/int64(stepsLeft), int64(maxBatch)))
}
