package natlab

import (
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Slow delays and loses the packets between homes, each way. They make a detour through a tun device, since some kernels lack netem.
func (l *Lab) Slow(delay time.Duration, loss float64) {
	request, _ := unix.NewIfreq("slow") // the name is short enough
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		err = unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	}
	if err != nil {
		l.t.Skipf("cannot make a tun device: %v", err)
	}
	tun := os.NewFile(uintptr(fd), "tun")
	l.t.Cleanup(func() { _ = tun.Close() })
	l.shell(`echo 0 | tee /proc/sys/net/ipv4/conf/*/rp_filter; ip link set slow up txqueuelen 5000; ip route add default dev slow table 100`)
	type packet struct {
		data []byte
		due  time.Time
	}
	waiting := make(chan packet, 5000)
	go func() {
		defer close(waiting)
		buffer, random := make([]byte, 2048), rand.New(rand.NewPCG(1, 2))
		for n, err := tun.Read(buffer); err == nil; n, err = tun.Read(buffer) {
			if random.Float64() >= loss {
				waiting <- packet{append([]byte{}, buffer[:n]...), time.Now().Add(delay)}
			}
		}
	}()
	go func() {
		for p := range waiting {
			time.Sleep(time.Until(p.due))
			_, _ = tun.Write(p.data) // one more loss
		}
	}()
}
