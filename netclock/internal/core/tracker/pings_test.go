package tracker

import (
	"math"
	"testing"
	"time"
)

func TestSequenceNumbersPassEveryBoundary(t *testing.T) {
	log := pingLog{next: math.MaxUint32 - 1000, oldest: math.MaxUint32 - 1000}
	for now := range time.Duration(70_000) {
		seq := log.add(now)
		sent, ok := log.answer(seq)
		_, again := log.answer(seq)
		_, early := log.answer(seq + 1)
		if !ok || sent != now || again || early {
			t.Fatalf("ping %d: %v %v %v %v", seq, sent, ok, again, early)
		}
	}
}

func TestALostPingIsCountedAndThenForgotten(t *testing.T) {
	var log pingLog
	lost := log.add(0)
	for n := range remembered {
		if n == 3 && log.loss(1) != 0.25 {
			t.Errorf("loss %v, want 1 in 4", log.loss(1))
		}
		log.answer(log.add(0))
	}
	if _, ok := log.answer(lost); ok || log.loss(1) != 0 {
		t.Errorf("answered: %v, loss %v", ok, log.loss(1))
	}
}
