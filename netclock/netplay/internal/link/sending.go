package link

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

// maxBacklog letters may wait while the game's own messages fill the link's queue to a peer.
const maxBacklog = 8192

// Post sends all that an outbox holds, and what has waited for room.
// It ignores a peer that has left: the clock reports that, and all that matters is sent again when it returns.
func (l *Lane) Post(out *wire.Outbox) {
	if l.hasBacklog.Swap(false) {
		l.retry()
	}
	for letter := range out.Drain() {
		switch data := letter.Data[wire.MarkSize:]; {
		case letter.Way == wire.Datagram:
			_ = l.Conn.SendDatagram(letter.To, netclock.PredictChannel, data)
		case letter.Way == wire.Rider || (letter.Way == wire.Unreliable && len(data) <= wire.SmallSize):
			l.bundler.addMessage(letter.To, data, l.isHost && letter.Way != wire.Rider)
		case !l.post(letter):
			l.Disconnect(letter.To, fmt.Errorf("%w: it is too far behind with its messages", netclock.ErrLimit))
		}
	}
}

// knownPeer returns nil for a client that has left.
func (l *Lane) knownPeer(id netclock.PeerID) (p *peer, m mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p = l.peers[id]; !l.isHost {
		p = l.peer(id)
	}
	if p == nil || p.mark == m {
		return nil, m
	}
	return p, p.mark
}

func (l *Lane) post(letter wire.Letter) (isTaken bool) {
	p, m := l.knownPeer(letter.To)
	if p == nil {
		return true
	}
	copy(letter.Data, m[:])
	if letter.Way == wire.Unreliable {
		l.bundler.send(letter.To)
		_ = l.Send(letter.To, letter.Data)
		return true
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	switch letter.Way {
	case wire.Reliable:
		return l.sendInTurn(p, letter)
	case wire.Transfer:
		p.cancelTransfer()
		return l.sendInTurn(p, loadingNotice(letter.To, m, len(letter.Data))) && l.sendInTurn(p, letter)
	default:
		return !p.cancelTransfer() || l.sendInTurn(p, loadingNotice(letter.To, m, 0))
	}
}

func (l *Lane) sendInTurn(p *peer, letter wire.Letter) (isTaken bool) {
	if len(p.backlog) == 0 && l.send(p, letter) {
		return true
	}
	if len(p.backlog) == maxBacklog {
		return false
	}
	letter.Data = slices.Clone(letter.Data)
	p.backlog = append(p.backlog, letter)
	l.hasBacklog.Store(true)
	return true
}

func isTransfer(letter wire.Letter) bool { return letter.Way == wire.Transfer }

func (p *peer) cancelTransfer() (hadOne bool) {
	hadOne = p.transfer != nil || slices.ContainsFunc(p.backlog, isTransfer)
	if p.transfer != nil {
		p.transfer.Cancel()
	}
	p.transfer, p.backlog = nil, slices.DeleteFunc(p.backlog, isTransfer)
	return hadOne
}

// send reports false if the link has no room for now.
func (l *Lane) send(p *peer, letter wire.Letter) bool {
	var err error
	if host, ok := l.Conn.(HostConn); ok && letter.Way == wire.Transfer {
		p.transfer, err = host.Transfer(letter.To, letter.Data)
	} else {
		err = l.SendReliable(letter.To, letter.Data)
	}
	if errors.Is(err, netclock.ErrTooLarge) {
		l.Disconnect(letter.To, err)
	}
	return !errors.Is(err, netclock.ErrQueueFull)
}

func (l *Lane) retry() {
	l.mu.Lock()
	peers := make([]*peer, 0, len(l.peers))
	for _, p := range l.peers {
		peers = append(peers, p)
	}
	l.mu.Unlock()
	for _, p := range peers {
		p.sending.Lock()
		for len(p.backlog) > 0 && l.send(p, p.backlog[0]) {
			p.backlog = p.backlog[1:]
		}
		if len(p.backlog) > 0 {
			l.hasBacklog.Store(true)
		}
		p.sending.Unlock()
	}
}

// Traffic describes a host's way to one client.
func (l *Lane) Traffic(id netclock.PeerID) wire.Traffic {
	host, isHost := l.Conn.(HostConn)
	p, _ := l.knownPeer(id)
	if p == nil || !isHost {
		return wire.Traffic{IsBlocked: true}
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	if slices.ContainsFunc(p.backlog, isTransfer) {
		return wire.Traffic{IsBlocked: true}
	}
	var traffic wire.Traffic
	if p.transfer != nil {
		select {
		case <-p.transfer.Done():
			traffic.HasTransferred = p.transfer.Err() == nil
		default:
			return wire.Traffic{IsBlocked: true}
		}
	}
	flow, err := host.Flow(id)
	traffic.IsBlocked, traffic.IsWaiting, traffic.Gone = err != nil, flow.Waiting > 0, flow.Sent+flow.Dropped
	return traffic
}
