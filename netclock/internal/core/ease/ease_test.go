package ease

import (
	"math"
	"testing"
	"time"
)

func TestAnErrorThatIsDrawnInWholeNumbersCloses(t *testing.T) {
	const frame = time.Second / 144
	for _, isGentle := range []bool{false, true} {
		var e Error
		distance := 3.0
		for range 2 * slowestCatchUp / frame {
			distance = math.Round(distance * e.Close(distance, frame, isGentle))
		}
		if distance != 0 {
			t.Errorf("gentle %t: %v is left", isGentle, distance)
		}
	}
}
