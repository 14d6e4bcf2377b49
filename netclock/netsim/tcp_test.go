package netsim_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/netsim"
)

func TestTCPDeliversEveryByteInOrder(t *testing.T) {
	data := make([]byte, 400_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	for _, profile := range append(netsim.Profiles(), netsim.Profile{}, netsim.Symmetric(netsim.Direction{Duplicate: 0.2, Reorder: 0.2})) {
		synctest.Test(t, func(t *testing.T) {
			client, host := netsim.NewPath(profile, 1).TCP()
			go func() {
				_, _ = client.Write(data) // the reader checks
				_ = client.Close()
			}()
			if got, err := io.ReadAll(host); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s: %d bytes, %v", profile.Name, len(got), err)
			}
		})
	}
}

func TestALostSegmentHoldsUpThoseBehindItForARoundTripAndAQuarter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := netsim.NewPath(netsim.Symmetric(netsim.Direction{Delay: 50 * time.Millisecond}), 1)
		client, host := path.TCP()
		path.Cut(time.Millisecond)
		start := time.Now()
		for range 2 {
			_, err := client.Write([]byte{1})
			linktest.Must(t, err)
			time.Sleep(10 * time.Millisecond)
		}
		n, err := host.Read(make([]byte, 2))
		if took := time.Since(start); n != 2 || err != nil || took != 175*time.Millisecond {
			t.Errorf("%d bytes after %v, %v", n, took, err)
		}
	})
}
