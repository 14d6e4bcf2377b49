package conformance

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/linktest"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
	"github.com/ebitempo/ebitempo/netclock/pipelink"
)

func aPipeKeepsMessagesApart(w *pipeWorld) {
	sizes := []int{5, 6, pipelink.MaxMessageSize, 5, 1200, pipelink.MaxMessageSize - 1, 7}
	client, host := w.open()
	for _, way := range [][2]pipelink.Pipe{{client.Reliable, host.Reliable}, {host.Reliable, client.Reliable}} {
		sent := make(chan error, 1)
		go func() {
			var err error
			for i, size := range sizes {
				err = errors.Join(err, way[0].Send(noise(i, size)))
			}
			sent <- err
		}()
		for i, size := range sizes {
			var got []byte
			linktest.Must(w, w.await("a message", func() (err error) {
				got, err = way[1].Receive()
				return err
			}))
			if !bytes.Equal(got, noise(i, size)) {
				w.Fatalf("message %d, of %d bytes, arrived as %d other bytes", i, size, len(got))
			}
		}
		linktest.Must(w, w.await("Send to return", func() error { return <-sent }))
	}
}

func closeEndsAReceive(w *pipeWorld) {
	client, _ := w.open()
	for _, pipe := range []pipelink.Pipe{client.Unreliable, client.Reliable} {
		if pipe == nil {
			continue
		}
		time.AfterFunc(20*time.Millisecond, func() { _ = pipe.Close() })
		err := w.await("Close to end a Receive", func() error {
			_, err := pipe.Receive()
			return err
		})
		if err == nil {
			w.Error("Receive returned no error, and nothing was sent")
		}
	}
}

func aSilentConnectionIsClosed(w *pipeWorld) {
	client, wantReleased := w.serve(Options{Timeout: time.Second})
	w.wantRefusal(client.Reliable, netclock.ErrTimeout)
	wantReleased()
}

func aClientThatNeverReadsIsClosed(w *pipeWorld) {
	client, wantReleased := w.serve(Options{Timeout: time.Second})
	w.repeat(client.Reliable, probeMessage, 3000, 10*time.Millisecond)
	wantReleased()
}

func anOversizedMessageIsRefused(w *pipeWorld) {
	client, wantReleased := w.serve(Options{})
	message := make([]byte, pipelink.MaxMessageSize+1)
	if w.await("Send to return", func() error { return client.Reliable.Send(message) }) != nil {
		w.Skip("the pipe itself refuses to send it")
	}
	w.wantRefusal(client.Reliable, netclock.ErrLimit)
	wantReleased()
}

func anOversizedFrameIsRefused(w *pipeWorld) {
	client, wantReleased := w.serve(Options{})
	session := pipes.NewSession(client.Reliable, client.Unreliable, 0)
	defer session.Close(peers.Reason{})
	_, err := session.Write([]byte("\x01\xff\xff\xff\xff")) // a hello of 4 GiB
	linktest.Must(w, err)
	err = w.await("the host's refusal", func() error {
		_, err := io.Copy(io.Discard, session)
		return err
	})
	if !errors.Is(err, netclock.ErrLimit) {
		w.Fatalf("the connection ended with %q, want %q", err, netclock.ErrLimit)
	}
	wantReleased()
}

func aFloodOfNothingIsRefused(w *pipeWorld) {
	client, wantReleased := w.serve(Options{})
	w.repeat(client.Reliable, unknownMessage, 5000, 0)
	w.wantRefusal(client.Reliable, netclock.ErrLimit)
	wantReleased()
}

func unfinishedJoinsAreFew(w *pipeWorld) {
	const places = 4
	host := w.newHost(Options{Limits: netclock.Limits{MaxJoining: places}})
	var clients, ends [places + 1]pipelink.Pipes
	for i := range clients {
		clients[i], ends[i] = w.open()
	}
	for _, end := range ends {
		host.Serve(end)
	}
	if c := host.Counters(); c.Joining != places || c.Refused != 1 {
		w.Errorf("%d are joining and %d were refused, want %d and 1", c.Joining, c.Refused, places)
	}
	w.wantRefusal(clients[places].Reliable, netclock.ErrRefused)
}
