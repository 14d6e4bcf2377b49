package rendezvous_test

import (
	"bytes"
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/rendezvous"
	"github.com/ebitempo/ebitempo/netclock/roomlink"
)

// Each line of the input is a message, in which CODE stands for that of a real host. All is on loopback, to which such a host keeps.
func FuzzSignalling(f *testing.F) {
	const join = `{"kind":"join","version":1,"link":2,"game":"game","code":"CODE"}` + "\n"
	f.Add([]byte(join + `{"kind":"offer","text":"name passwordpasswordpassword 00"}` + "\n" + `{"kind":"candidate","text":"x"}`))
	f.Add([]byte(join + `{"kind":"offer","text":"returning\n","seal":"AA=="}` + "\n" + `{"kind":"close"}`))
	f.Add([]byte(`{"kind":"open","version":1,"token":"t"}` + "\n" + `{"kind":"answer","call":1}` + "\n" + `{"kind":"close"}`))
	f.Add([]byte(`{"kind":7,"version":2}`))
	limits := rendezvous.Limits{Rooms: 1e6, RoomsPerAddress: 1e6, WrongCodes: 1e7, WrongCodesPerAddress: 1e7}
	server, err := rendezvous.New("127.0.0.1:0", &rendezvous.Options{Limits: limits, Logger: quiet})
	linktest.Must(f, err)
	site := httptest.NewServer(linktest.CloseLater(f, server))
	f.Cleanup(site.Close)
	options := &roomlink.Options{Rendezvous: site.URL, RelayOnly: true}

	f.Fuzz(func(t *testing.T, script []byte) {
		if bytes.Contains(bytes.ToLower(script), []byte("browser")) { // for which a host would use the machine's other addresses
			t.Skip()
		}
		host, err := roomlink.Host("game", options)
		linktest.Must(t, err)
		linktest.CloseLater(t, host)
		ctx, cancel := context.WithTimeout(t.Context(), linktest.Patience)
		defer cancel()
		socket, _, err := websocket.Dial(ctx, site.URL, nil) //nolint:bodyclose // Dial owns the body
		linktest.Must(t, err)
		defer func() { _ = socket.CloseNow() }()
		for line := range bytes.Lines(bytes.ReplaceAll(script, []byte("CODE"), []byte(host.Code()))) {
			_ = socket.Write(ctx, websocket.MessageBinary, line) // it may have hung up
		}
		time.Sleep(time.Millisecond)

		player, err := roomlink.Join("game", host.Code(), options)
		linktest.Must(t, err)
		linktest.CloseLater(t, player)
		if host.Counters().Admitted > 1 {
			t.Errorf("a stranger is in: %+v", host.Counters())
		}
	})
}
