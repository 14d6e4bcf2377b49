package main

import (
	"fmt"
	"io"
)

// The targets of the traffic command.
const (
	mostLateP50, mostLateP99 = 50, 200 // ms beyond the one-way delay
	leastShare               = 80      // % of the bytes that bare quic-go delivers
	mostMissing              = 1       // % of inputs
	mostClockError           = 1       // ms, at p99
	mostNoteDelay            = 300     // ms that a level adds to a small reliable message, at p99
)

// A trafficScore is what pooled outcomes amount to. Its lateness is that of the worse way.
type trafficScore struct {
	LateP50    float64 `json:"late_p50_ms"`
	LateP99    float64 `json:"late_p99_ms"`
	Down       float64 `json:"down_kb_per_s"`
	Up         float64 `json:"up_kb_per_s"`
	Missing    float64 `json:"missing_inputs_percent"`
	ClockError float64 `json:"clock_error_p99_ms"`
	NoteP99    float64 `json:"reliable_late_p99_ms,omitempty"`
	Level      float64 `json:"level_kb_per_s,omitempty"`
}

func (o outcome) score() trafficScore {
	late := func(share float64) float64 { return max(quantile(o.up.late, share), quantile(o.down.late, share)) }
	rate := func(bytes float64) float64 { return bytes / o.seconds / 1000 }
	return trafficScore{
		LateP50: late(0.5), LateP99: late(0.99), Down: rate(o.down.bytes), Up: rate(o.up.bytes),
		Missing: 100 * o.missing / max(o.ticks, 1), ClockError: quantile(o.clockErrors, 0.99),
		NoteP99: quantile(o.notes.late, 0.99), Level: rate(o.levelBytes),
	}
}

type messagesResult struct {
	Offer offer        `json:"offer"`
	Ours  trafficScore `json:"ebitempo"`
	Bare  trafficScore `json:"bare_quic_go"`
}

// share is our bytes as a percentage of bare quic-go's, the worse way.
func (r messagesResult) share() float64 {
	down, up := 100*r.Ours.Down/r.Bare.Down, 100*r.Ours.Up/r.Bare.Up
	switch r.Offer.Way {
	case downOnly:
		return down
	case upOnly:
		return up
	}
	return min(down, up)
}

type levelResult struct {
	Offer   offer        `json:"offer"`
	With    trafficScore `json:"with_level"`
	Without trafficScore `json:"without_level"`
}

type tcpResult struct {
	Offer offer        `json:"offer"`
	TCP   trafficScore `json:"tcp"`
	QUIC  trafficScore `json:"quic"`
}

func (v *verdict) judgeMatch(name string, s trafficScore) {
	v.atMost(name+"median lateness in ms", s.LateP50, mostLateP50)
	v.atMost(name+"p99 lateness in ms", s.LateP99, mostLateP99)
	v.atMost(name+"% of inputs missing", s.Missing, mostMissing)
	v.atMost(name+"p99 clock error in ms", s.ClockError, mostClockError)
}

func (v *verdict) judgeMessages(r messagesResult) {
	name := r.Offer.String() + ": "
	v.judgeMatch(name, r.Ours)
	v.atMost(name+"% of bare quic-go's bytes not delivered", 100-r.share(), 100-leastShare)
}

func (v *verdict) judgeLevel(r levelResult) {
	name := r.Offer.String() + ", with a level: "
	v.judgeMatch(name, r.With)
	v.atMost(name+"ms added to a reliable message at p99", r.With.NoteP99-r.Without.NoteP99, mostNoteDelay)
	if r.With.Level == 0 || r.With.NoteP99 == 0 {
		*v = append(*v, name+"the level or the reliable messages never arrived")
	}
}

// The heads of the columns of offer.cells.
const offerHead, offerUnits = "trip\tloss\tlink\toffered\tmessage\t\t", "ms\t%\tKB/s\tKB/s\tbytes\tway\t"

func (all trafficResults) print(out io.Writer) error {
	messages := []string{
		offerHead + "late\tlate\tbare\tbare\tdown\tbare\tup\tbare\tof bare\tmissing\tclock",
		offerUnits + "p50 ms\tp99 ms\tp50 ms\tp99 ms\tKB/s\tKB/s\tKB/s\tKB/s\t%\tinputs %\tp99 ms",
	}
	for _, r := range all.Messages {
		s, bare := r.Ours, r.Bare
		messages = append(messages, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.1f\t%.1f\t%.1f\t%.0f\t%.2f\t%.3f", r.Offer.cells(),
			s.LateP50, s.LateP99, bare.LateP50, bare.LateP99, s.Down, bare.Down, s.Up, bare.Up, r.share(), s.Missing, s.ClockError))
	}
	levels := []string{
		offerHead + "level\treliable\tno level\tlate\tlate\tdown\tno level\tmissing\tclock",
		offerUnits + "KB/s\tp99 ms\tp99 ms\tp50 ms\tp99 ms\tKB/s\tKB/s\tinputs %\tp99 ms",
	}
	for _, r := range all.Levels {
		s := r.With
		levels = append(levels, fmt.Sprintf("%s\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.1f\t%.2f\t%.3f", r.Offer.cells(),
			s.Level, s.NoteP99, r.Without.NoteP99, s.LateP50, s.LateP99, s.Down, r.Without.Down, s.Missing, s.ClockError))
	}
	tcp := []string{
		offerHead + "TCP late\tTCP late\tQUIC\tQUIC\tTCP\tQUIC\tTCP missing\tQUIC\tTCP clock\tQUIC",
		offerUnits + "p50 ms\tp99 ms\tp50 ms\tp99 ms\tKB/s\tKB/s\tinputs %\tinputs %\tp99 ms\tp99 ms",
	}
	for _, r := range all.TCP {
		s, quic := r.TCP, r.QUIC
		tcp = append(tcp, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.1f\t%.1f\t%.2f\t%.2f\t%.3f\t%.3f", r.Offer.cells(),
			s.LateP50, s.LateP99, quic.LateP50, quic.LateP99, s.Down+s.Up, quic.Down+quic.Up, s.Missing, quic.Missing, s.ClockError, quic.ClockError))
	}
	const heads = 2
	for _, table := range [][]string{messages, levels, tcp} {
		if len(table) == heads {
			continue
		}
		if err := printTable(out, table); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}
