//go:build !long

package long

const isOn = false
