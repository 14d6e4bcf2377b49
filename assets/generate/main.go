// Command generate draws the demo's sprites and synthesizes its sounds, into the current folder.
package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

const spriteSize, sampleRate = 96, 22050

// A shape gives the brightness and opacity at a point, with the sprite spanning -1 to 1.
type shape func(x, y float64) (light, alpha float64)

// solid turns a distance from an outline, negative inside, into a crisp body with a halo.
func solid(distance, light float64) (float64, float64) {
	body := min(max(0.5-distance*spriteSize/2, 0), 1)
	return light*body + 1 - body, max(body, 0.35*math.Exp(-12*max(distance, 0)))
}

var sprites = map[string]shape{
	"ship": func(x, y float64) (float64, float64) {
		y = math.Abs(y)
		hull := max(0.4*(x-0.68)+0.92*y, -0.85*(x+0.26)-0.52*y)
		if math.Hypot((x-0.1)/1.8, y) < 0.09 {
			return 0.2, 1
		}
		return solid(hull, 0.72+0.28*min(max(1+hull*9, 0), 1))
	},
	"mine": func(x, y float64) (float64, float64) {
		r, spikes := math.Hypot(x, y), math.Pow(math.Abs(math.Cos(4*math.Atan2(y, x))), 6)
		return solid(r-0.46-0.2*spikes, 0.35+0.65*min(math.Abs(r-0.26)*9, 1))
	},
	"gem": func(x, y float64) (float64, float64) {
		return solid((math.Abs(x)*1.3+math.Abs(y)-0.62)/1.6, 0.85-0.1*math.Copysign(1, x)-0.05*math.Copysign(1, y))
	},
	"glow": func(x, y float64) (float64, float64) { return 1, math.Exp(-5 * (x*x + y*y)) },
}

func writeSprite(name string, at shape) error {
	sprite := image.NewNRGBA(image.Rect(0, 0, spriteSize, spriteSize))
	for i := range spriteSize * spriteSize {
		x, y := (float64(i%spriteSize)+0.5)*2/spriteSize-1, (float64(i/spriteSize)+0.5)*2/spriteSize-1
		light, alpha := at(x, y)
		grey, edge := uint8(255*light), min(max((1-math.Hypot(x, y))*5, 0), 1)
		sprite.SetNRGBA(i%spriteSize, i/spriteSize, color.NRGBA{grey, grey, grey, uint8(255 * alpha * edge)})
	}
	var file bytes.Buffer
	return errors.Join(png.Encode(&file, sprite), os.WriteFile(name+".png", file.Bytes(), 0o666))
}

// A sound is a tone that glides from one pitch to another and fades, with a share of noise.
type sound struct{ seconds, from, to, noise float64 }

var sounds = map[string]sound{
	"shot": {0.14, 1300, 260, 0.05}, "crash": {0.45, 140, 40, 0.7}, "gem": {0.16, 880, 1760, 0}, "round": {0.6, 440, 660, 0},
}

func writeSound(name string, s sound) error {
	var data []byte
	random, phase, count := rand.New(rand.NewPCG(1, 1)), 0.0, int(s.seconds*sampleRate)
	for i := range count {
		t := float64(i) / float64(count)
		phase += 2 * math.Pi * s.from * math.Pow(s.to/s.from, t) / sampleRate
		wave := (1-s.noise)*math.Sin(phase) + s.noise*(2*random.Float64()-1)
		data = binary.LittleEndian.AppendUint16(data, uint16(int16(9000*wave*min(t*60, 1)*(1-t)*(1-t))))
	}
	u32 := func(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	const pcmMono, sixteenBits = "\x01\x00\x01\x00", "\x02\x00\x10\x00"
	file := fmt.Appendf(nil, "RIFF%sWAVEfmt %s%s%s%s%sdata%s%s",
		u32(36+len(data)), u32(16), pcmMono, u32(sampleRate), u32(2*sampleRate), sixteenBits, u32(len(data)), data)
	return os.WriteFile(name+".wav", file, 0o666)
}

func main() {
	var err error
	for name, shape := range sprites {
		err = errors.Join(err, writeSprite(name, shape))
	}
	for name, sound := range sounds {
		err = errors.Join(err, writeSound(name, sound))
	}
	if err != nil {
		log.Fatal(err)
	}
}
