package main

import "errors"

// A wasm build has no ICE of its own.
func reach(bench, []string) error           { return errors.ErrUnsupported }
func migration(bench, []string) error       { return errors.ErrUnsupported }
func serveReach(job, <-chan struct{}) error { return errors.ErrUnsupported }
