// Package wiretest compares messages with the bytes that docs/protocol.md gives them.
package wiretest

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// Want fails the test unless data is some bytes in hexadecimal, which may have spaces.
func Want(t testing.TB, data []byte, want string) {
	t.Helper()
	if hex.EncodeToString(data) != strings.ReplaceAll(want, " ", "") {
		t.Errorf("got %x, want %s", data, want)
	}
}

// WantLetters empties an outbox, and is Want for each of its messages. It returns them without their marks.
func WantLetters(t testing.TB, out *wire.Outbox, want ...string) (messages [][]byte) {
	t.Helper()
	for letter := range out.Drain() {
		if letter.Way != wire.CancelTransfer {
			messages = append(messages, slices.Clone(letter.Data[wire.MarkSize:]))
		}
	}
	if len(messages) != len(want) {
		t.Fatalf("got %x, want %d messages", messages, len(want))
	}
	for i := range messages {
		Want(t, messages[i], want[i])
	}
	return messages
}
