package peers

import (
	"errors"
	"testing"

	"github.com/ebitempo/ebitempo/netclock"
)

// A mute session takes all that it is given.
type mute struct{ Session }

func (mute) Write(data []byte) (int, error) { return len(data), nil }

func newMutePeer() *peer {
	n := &node{maxTransfer: 1000}
	n.init()
	return n.newPeer(mute{})
}

func TestAChunkThatNoHonestPeerSendsEndsItsConnection(t *testing.T) {
	for name, c := range map[string]struct {
		chunks []chunk
		want   error
	}{
		"too large":    {[]chunk{{id: 1, total: 1001}}, netclock.ErrLimit},
		"too long":     {[]chunk{{id: 1, total: 2, data: []byte{1}}, {id: 1, total: 900, data: []byte{2, 3}}}, netclock.ErrProtocol},
		"out of order": {[]chunk{{id: 2, total: 9}, {id: 1, total: 9}}, netclock.ErrProtocol},
	} {
		p := newMutePeer()
		var err error
		for _, chunk := range c.chunks {
			err = p.receiveChunk(chunk.append(nil))
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func FuzzChunksAndReceipts(f *testing.F) {
	f.Add(chunk{id: 1, total: 3, data: []byte{1}}.append(nil), chunk{id: 1, total: 3, wantsReceipt: true, data: []byte{2, 3}}.append(nil))
	f.Add(receipt{id: 1, arrived: 500}.encode(), receipt{id: 1, canceled: true}.encode())
	f.Fuzz(func(t *testing.T, first, second []byte) {
		p := newMutePeer()
		sending, _ := p.out.transfer(make([]byte, 500), 1000)
		for _, payload := range [][]byte{first, second} {
			_ = p.receiveChunk(payload)
			if r, ok := decodeReceipt(payload); ok {
				p.out.receive(r)
			}
			e, _ := p.node.inbox.poll()
			if arrived, total := sending.Progress(); len(e.Data) > 1000 || len(p.incoming.data) > 1000 || arrived > total {
				t.Fatalf("%d bytes delivered, %d held, %d of %d confirmed", len(e.Data), len(p.incoming.data), arrived, total)
			}
		}
		p.out.close()
		p.node.running.Wait()
	})
}
