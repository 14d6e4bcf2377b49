package quicnet

import (
	"errors"
	"testing"

	"github.com/quic-go/quic-go"

	"github.com/ebitempo/ebitempo/netclock"
)

func TestAPeerWhoseStackGivesUpHasNotLeft(t *testing.T) {
	for code, want := range map[quic.TransportErrorCode]error{
		quic.NoError:           netclock.ErrTimeout,
		quic.NoViablePathError: netclock.ErrTimeout,
		quic.ProtocolViolation: netclock.ErrProtocol,
	} {
		if got := Explain(&quic.TransportError{Remote: true, ErrorCode: code}); !errors.Is(got, want) {
			t.Errorf("%v: got %v, want %v", code, got, want)
		}
	}
}
