package main

import "errors"

// A wasm build has no ICE of its own.
func newRoom(bool) (network, error) { return network{}, errors.ErrUnsupported }
