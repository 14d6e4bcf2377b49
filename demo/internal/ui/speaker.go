package ui

import (
	"bytes"
	"os"
	"runtime"
	"slices"

	"github.com/ebitengine/oto/v3"
	"github.com/hajimehoshi/ebiten/v2/audio/wav"

	"github.com/ebitempo/ebitempo/assets"
)

const maxSounds, sampleRate = 12, 22050

// A Speaker plays sounds if it can. It uses oto directly, since Ebitengine's
// audio package ends the game on a machine with no audio device.
type Speaker struct {
	context *oto.Context
	ready   chan struct{}
	playing []*oto.Player
}

// NewSpeaker returns nil, which is silent, if there can be no sound.
func NewSpeaker() *Speaker {
	if runtime.GOOS == "linux" && !linuxHasAudio() { // ALSA would say so in sixteen lines
		return nil
	}
	context, ready, err := oto.NewContext(&oto.NewContextOptions{SampleRate: sampleRate, ChannelCount: 2, Format: oto.FormatSignedInt16LE})
	if err != nil {
		return nil
	}
	return &Speaker{context: context, ready: ready}
}

func linuxHasAudio() bool {
	_, noCard := os.Stat("/dev/snd")
	_, noServer := os.Stat(os.Getenv("XDG_RUNTIME_DIR") + "/pulse")
	return noCard == nil || noServer == nil || os.Getenv("PULSE_SERVER") != ""
}

// sound returns 16-bit stereo samples.
func sound(name string) *wav.Stream {
	return embedded(wav.DecodeWithSampleRate(sampleRate, bytes.NewReader(embedded(assets.Files.ReadFile(name)))))
}

func (s *Speaker) play(name string) {
	if s == nil {
		return
	}
	select {
	case <-s.ready:
	default:
		return
	}
	s.playing = slices.DeleteFunc(s.playing, func(p *oto.Player) bool { return !p.IsPlaying() })
	if s.context.Err() == nil && len(s.playing) < maxSounds {
		player := s.context.NewPlayer(sound(name))
		player.Play()
		s.playing = append(s.playing, player)
	}
}
