package traverse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/hedge"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/signal"
)

const (
	// AnswerWait is how long a rendezvous may take over a message.
	AnswerWait = 3 * time.Second
	// An instance that is silent for instanceGap has the next tried beside it.
	instanceGap = 500 * time.Millisecond
	// A rendezvous that has lost an instance or its store is asked again after settleGap, for up to settleWait.
	settleGap, settleWait = 300 * time.Millisecond, 8 * time.Second
	maxInstances          = 16
)

// ErrSilent is an ErrRendezvous.
var ErrSilent = fmt.Errorf("%w: %w", ErrRendezvous, errSilent)

// A Venue is a rendezvous, at the URLs of all its instances. Any goroutine may use it.
type Venue struct {
	network  *Network
	urls     []string
	insecure bool
	next     atomic.Int64 // the one to try first
}

// NewVenue takes names or URLs, with commas between them.
func NewVenue(list string, insecure bool, network *Network) (*Venue, error) {
	v := &Venue{network: network, insecure: insecure}
	for name := range strings.FieldsFuncSeq(address.Clean(list), func(r rune) bool { return r == ',' || r == ';' }) {
		url, err := parseRendezvous(name, insecure)
		if err != nil {
			return nil, err
		}
		v.urls = append(v.urls, url)
	}
	if len(v.urls) == 0 || len(v.urls) > maxInstances {
		return nil, fmt.Errorf("%w: Rendezvous has %d names, want 1 to %d", netclock.ErrConfig, len(v.urls), maxInstances)
	}
	v.next.Store(rand.Int64N(int64(len(v.urls))))
	return v, nil
}

// URL returns the first WebSocket's.
func (v *Venue) URL() string { return v.urls[0] }

// Rotate has the next Ask begin with another instance.
func (v *Venue) Rotate() { v.next.Add(1) }

// Ask opens a line, and returns the answer to its first message, from whichever instance can give one.
func (v *Venue) Ask(ctx context.Context, first signal.Message) (*Line, signal.Message, error) {
	deadline, spare := time.Now().Add(settleWait), len(v.urls)-1
	for {
		line, answer, err := v.askAny(ctx, first)
		isUnsettled := answer.Cause == signal.Unsettled
		if answer.Kind == signal.Elsewhere {
			line.Close()
			line, answer, err = v.askAt(ctx, answer.Text, first)
			isUnsettled = errors.Is(err, ErrRendezvous) || answer.Cause == signal.Unsettled
		} else if err != nil && line != nil && spare > 0 { // that instance has just gone
			spare, isUnsettled = spare-1, true
		}
		if err != nil {
			line = nil
		}
		if !isUnsettled || time.Now().After(deadline) || ctx.Err() != nil {
			return line, answer, err
		}
		if line != nil {
			line.Close()
		}
		select {
		case <-ctx.Done():
			return nil, answer, context.Cause(ctx)
		case <-time.After(settleGap):
		}
	}
}

// askAny returns a closed line with the error of one that has failed after its dial.
func (v *Venue) askAny(ctx context.Context, first signal.Message) (*Line, signal.Message, error) {
	start := int(v.next.Load())
	line, err := hedge.Plan[*Line]{
		Count: len(v.urls), Gap: instanceGap, Discard: (*Line).Close,
		Try: func(ctx context.Context, attempt int) (*Line, error) {
			i := (start + attempt) % len(v.urls)
			line, err := Dial(ctx, v.network, v.urls[i])
			if err == nil {
				v.next.Store(int64(i))
			}
			return line, err
		},
	}.First(ctx)
	if err != nil {
		return nil, signal.Message{}, err
	}
	answer, err := line.ask(ctx, first)
	if err != nil {
		v.Rotate()
	}
	return line, answer, err
}

func (v *Venue) askAt(ctx context.Context, instance string, first signal.Message) (*Line, signal.Message, error) {
	url, err := parseRendezvous(instance, v.insecure)
	if err != nil {
		return nil, signal.Message{}, err
	}
	line, err := Dial(ctx, v.network, url)
	if err != nil {
		return nil, signal.Message{}, err
	}
	first.IsSent = true
	answer, err := line.ask(ctx, first)
	return line, answer, err
}

// ask closes the line if it fails.
func (l *Line) ask(ctx context.Context, first signal.Message) (signal.Message, error) {
	l.Send(first)
	ctx, cancel := WithPatience(ctx, AnswerWait, ErrSilent)
	defer cancel()
	answer, err := l.Receive(ctx)
	if err != nil {
		l.Close()
	}
	return answer, err
}

func parseRendezvous(text string, insecure bool) (string, error) {
	whole := text
	if !strings.Contains(text, "://") {
		whole = "//" + text
	}
	u, err := url.Parse(whole)
	if err != nil {
		u = &url.URL{}
	}
	if _, err := netip.ParseAddr(u.Hostname()); u.Scheme == "" && (err == nil || strings.EqualFold(u.Hostname(), "localhost")) {
		u.Scheme, u.Host = "ws", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), signal.LocalPort)) // it has no name for a certificate
	}
	u.Scheme = cmp.Or(strings.Replace(u.Scheme, "http", "ws", 1), "wss")
	if u.Fragment = ""; strings.Trim(u.Path, "/") == "" {
		u.Path = signal.Path
	}
	socket, err := address.ParseWebSocket(u.String())
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: Rendezvous is %.80q, want a name such as play.example.com, or a URL", netclock.ErrConfig, text)
	case socket.IsExposed() && !insecure:
		return "", fmt.Errorf("%w: the rendezvous at %s has no certificate; give it a name, or set Options.Insecure", netclock.ErrConfig, socket)
	}
	return string(socket), nil
}
