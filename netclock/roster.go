package netclock

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/core/wire"
)

// A client is what the host knows of one peer's clock.
type client struct {
	id, formerID uint32
	lastHeard    time.Duration
	rtt          time.Duration
	rate         Rate
	acknowledged uint32 // timeline version
	synced       bool
	inNews       bool
	told         clientNews // what the game has been told
}

// clientNews is what the game should hear of a client.
type clientNews struct{ mismatch, synced bool }

func (h *hostEnd) note(now time.Duration, from PeerID, status wire.Status, welcome bool) {
	c := h.clients[from]
	switch {
	case c == nil:
		c = &client{id: status.Client, formerID: status.Client}
		h.clients[from] = c
	case status.Client == c.id:
	case status.Client == c.formerID:
		return // from before the client's last Start
	default:
		*c = client{id: status.Client, formerID: c.id, inNews: c.inNews}
	}
	c.lastHeard, c.rtt, c.rate = now, status.RTT, Rate(status.Rate)
	c.synced = c.synced || (status.Synced && welcome) // pings overtake one another
	if status.Host == h.id {
		c.acknowledged = max(c.acknowledged, status.Version)
	}
	if !c.inNews && h.newsOf(c) != (clientNews{}) {
		c.inNews = true
		h.news = append(h.news, from)
		h.hasNews.Store(true)
	}
}

func (h *hostEnd) newsOf(c *client) clientNews {
	return clientNews{
		mismatch: int(c.rate) != h.timeline.Rate && !c.told.mismatch,
		synced:   c.synced && !c.told.synced,
	}
}

// takeNews returns what the game has not heard of the next client that has any news.
func (h *hostEnd) takeNews() (peer PeerID, rate Rate, news clientNews) {
	h.mu.Lock()
	defer h.mu.Unlock()
	peer, h.news = h.news[0], h.news[1:]
	h.hasNews.Store(len(h.news) > 0)
	c := h.clients[peer]
	if c == nil {
		return peer, 0, clientNews{}
	}
	news = h.newsOf(c)
	c.inNews = false
	c.told = clientNews{mismatch: c.told.mismatch || news.mismatch, synced: c.synced}
	return peer, c.rate, news
}

func (h *hostEnd) newsCount() int {
	if !h.hasNews.Load() {
		return 0
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.news)
}

func (h *hostEnd) forget(peer PeerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.clients, peer)
}
