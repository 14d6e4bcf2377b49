package redisstore_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/rendezvous/redisstore"
)

// answering returns the address of a store that knows no command but SET. Package matchserver tests with a real one.
func answering(t *testing.T, toSet string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	linktest.Must(t, err)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if !strings.HasPrefix(lines.Text(), "*") || !lines.Scan() || !lines.Scan() { // a command's count of words, and its name's length
				continue
			}
			answer := "-ERR unknown command"
			if strings.EqualFold(lines.Text(), "set") {
				answer = toSet
			}
			_, _ = io.WriteString(conn, answer+"\r\n") // Open says if it has not come
		}
		_ = conn.Close()
	}()
	return linktest.CloseLater(t, listener).Addr().String()
}

func TestAStoreThatIsTooOldOrWantsAPasswordIsRefusedAtOnce(t *testing.T) {
	for answer, want := range map[string]error{
		"$-1":                              nil,
		"-ERR syntax error":                netclock.ErrConfig, // as from Redis 6.2
		"-NOAUTH Authentication required.": netclock.ErrConfig,
	} {
		store, err := redisstore.Open(answering(t, answer))
		if err == nil {
			linktest.CloseLater(t, store)
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", answer, err, want)
		}
	}
}
