package main

import "errors"

// A wasm build has no ICE of its own.
func reach(bench, []string) error                     { return errors.ErrUnsupported }
func migration(bench, []string) error                 { return errors.ErrUnsupported }
func serveReach(job, <-chan struct{}) error           { return errors.ErrUnsupported }
func rooms(bench, []string) error                     { return errors.ErrUnsupported }
func hostMatches(job, <-chan struct{}) (usage, error) { return usage{}, errors.ErrUnsupported }
func playMatches(job, <-chan struct{}) (usage, error) { return usage{}, errors.ErrUnsupported }
