package stable

import "math"

// quarterHigh has so few bits that its product with any count of turns up to mostAngle is exact.
const (
	quarterHigh = 0x1.921fb54p0
	quarterLow  = math.Pi/2 - quarterHigh
	mostAngle   = 1 << 24
)

// sinTerms are 1/(2n+1)!, and cosTerms 1/(2n)!.
var sinTerms, cosTerms = func() (sin, cos [9]float64) {
	for n := range sin {
		sin[n], cos[n] = expTerms[2*n+1], expTerms[2*n]
	}
	return sin, cos
}()

// Sincos returns the sine and the cosine.
func Sincos(angle float64) (sin, cos float64) {
	if math.IsNaN(angle) || math.IsInf(angle, 0) {
		return math.NaN(), math.NaN()
	}
	if math.Abs(angle) > mostAngle {
		angle = math.Mod(angle, 2*math.Pi)
	}
	quarters := math.Round(angle / (math.Pi / 2))
	rest := angle - float64(quarters*quarterHigh) - float64(quarters*quarterLow)
	sin, cos = float64(rest*series(-rest*rest, sinTerms[:])), series(-rest*rest, cosTerms[:])
	for range int(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// Atan2 returns the angle of the point x, y.
func Atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case x == 0 || y == 0 || math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Atan2(y, x) // exactly a constant
	}
	across, up := math.Abs(x), math.Abs(y)
	angle := atan(min(across, up) / max(across, up))
	if up > across {
		angle = math.Pi/2 - angle
	}
	if x < 0 {
		angle = math.Pi - angle
	}
	return math.Copysign(angle, y)
}

// atan takes a slope from 0 to 1. It halves the angle twice, so that the series is short.
func atan(slope float64) float64 {
	for range 2 {
		slope /= 1 + math.Sqrt(1+float64(slope*slope))
	}
	return float64(4 * slope * series(-slope*slope, oddTerms[:12]))
}

// Hypot returns the length of x, y.
func Hypot(x, y float64) float64 {
	longer, shorter := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case math.IsNaN(longer):
		return math.NaN()
	case longer == 0:
		return 0
	}
	ratio := shorter / longer
	return float64(longer * math.Sqrt(1+float64(ratio*ratio)))
}
