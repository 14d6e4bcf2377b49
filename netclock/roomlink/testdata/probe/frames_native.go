//go:build !js

package main

import "time"

func awaitFrame() { time.Sleep(time.Second / 60) }

func isHidden() bool { return false }
