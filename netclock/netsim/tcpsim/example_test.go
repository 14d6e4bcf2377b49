package tcpsim_test

import (
	"github.com/ebitempo/ebitempo/netclock/netsim"
	"github.com/ebitempo/ebitempo/netclock/netsim/tcpsim"
)

func ExampleNewHost() {
	wifi, _ := netsim.Named("wifi")
	host, _ := tcpsim.NewHost(nil)
	defer func() { _ = host.Close() }()
	client, _ := host.Connect(netsim.NewPath(wifi, 1), nil)
	_ = client // start a clock on each end
}
