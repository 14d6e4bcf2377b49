//go:build long

package long

const isOn = true
