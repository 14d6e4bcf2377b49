package main

import (
	"testing"

	"github.com/ebitempo/ebitempo/netclock/linktest"
)

func Example() {
	main()
	// Output: peer 2 says hello
}

func TestConformance(t *testing.T) { linktest.RunPipes(t, pair) }
