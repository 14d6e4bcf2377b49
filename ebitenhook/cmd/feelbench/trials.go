package main

import (
	"errors"
	"runtime"
	"sync"
)

var errNothingToPlay = errors.New("none of these scenes is played on these links")

// playAll plays every setup, on all cores.
func (b bench) playAll(s selection) ([]result, error) {
	setups := s.setups()
	if len(setups) == 0 {
		return nil, errNothingToPlay
	}
	results := make([]result, len(setups))
	errs := make([]error, len(setups))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, tps := range everyTPS {
		withTPS(tps, func() {
			var running sync.WaitGroup
			for i, setup := range setups {
				if setup.screen.tps != tps {
					continue
				}
				cores <- struct{}{}
				running.Go(func() {
					results[i], errs[i] = b.playSeeds(setup, s.seed, s.seeds)
					<-cores
				})
			}
			running.Wait()
		})
	}
	return results, errors.Join(errs...)
}

func (b bench) playSeeds(s setup, first uint64, seeds int) (result, error) {
	var pool samples
	for i := range uint64(seeds) {
		m, err := play(b.t, s, first+i)
		if err != nil {
			return result{}, err
		}
		pool.add(m)
	}
	return pool.result(s), nil
}
