// Peer hosts until its input ends, or joins the host that its argument names and prints how that went.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/ebitempo/ebitempo/netclock/quiclink"
)

func main() {
	if len(os.Args) > 1 {
		_, err := quiclink.Dial(context.Background(), os.Args[1], nil)
		fmt.Println(err)
		return
	}
	host, err := quiclink.Listen("127.0.0.1:0", nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(host.JoinString())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
