package ui

import (
	"bytes"
	"os"
	"runtime"
	"slices"

	"github.com/ebitengine/oto/v3"

	"github.com/ebitempo/ebitempo/assets"
)

const maxSounds = 12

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
	context, ready, err := oto.NewContext(&oto.NewContextOptions{SampleRate: assets.SampleRate, ChannelCount: 1, Format: oto.FormatSignedInt16LE})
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
		player := s.context.NewPlayer(bytes.NewReader(embedded(assets.Files.ReadFile(name))[assets.WAVHeaderSize:]))
		player.Play()
		s.playing = append(s.playing, player)
	}
}
