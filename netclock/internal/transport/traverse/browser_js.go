package traverse

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"syscall/js"
	"time"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/jsweb"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

const (
	// freshBuffer is how much the unreliable channel may hold. More would wait there for seconds after a loss, and could not be dropped.
	freshBuffer = 1200
	// maxUnread is far more than a session lets the other end send.
	maxUnread = 16 << 20
	// A browser may move to a better path, so it is asked again after routeGap.
	routeGap = 2 * time.Second
)

// A Network is always nil in a browser.
type Network struct{}

// IsBrowser is true.
func IsBrowser(*Network) bool { return true }

// A browserEnd is the browser's own RTCPeerConnection.
type browserEnd struct {
	*exchange
	conn                 js.Value
	handlers             jsweb.Handlers
	reliable, unreliable *jsweb.Pipe
	timeout              time.Duration
	route                atomic.Pointer[Route]
}

// New returns an end that has sent nothing yet.
func New(c Config) (End, error) {
	type server struct {
		URLs       []string `json:"urls"`
		Username   string   `json:"username"`
		Credential string   `json:"credential"`
	}
	servers, _ := json.Marshal([]server{{c.servers(), c.Ticket.User, c.Ticket.Password}}) // every field can be
	config := jsweb.Object("iceServers", parseJSON(string(servers)))
	if c.RelayOnly {
		config.Set("iceTransportPolicy", "relay")
	}
	class := js.Global().Get("RTCPeerConnection")
	if !class.Truthy() {
		return nil, fmt.Errorf("%w: this browser has no WebRTC, or it is turned off", errors.ErrUnsupported)
	}
	conn, err := jsweb.Try(func() js.Value { return class.New(config) })
	if err != nil {
		return nil, err
	}
	e := &browserEnd{exchange: newExchange(c), conn: conn, timeout: c.Timeout}
	e.route.Store(&Route{WebRTC: true})
	e.reliable = e.newPipe(`{"negotiated":true,"id":0}`, jsweb.SocketBuffer)
	e.unreliable = e.newPipe(`{"negotiated":true,"id":1,"ordered":false,"maxRetransmits":0}`, freshBuffer)
	e.handlers.On(conn, "onicecandidate", func(event js.Value) {
		if found := event.Get("candidate"); found.Truthy() {
			e.tell(found.Get("candidate").String())
		}
	})
	return e, nil
}

func parseJSON(text string) js.Value { return js.Global().Get("JSON").Call("parse", text) }

func (e *browserEnd) newPipe(settings string, buffered int) *jsweb.Pipe {
	return jsweb.NewPipe(e.conn.Call("createDataChannel", "", parseJSON(settings)), jsweb.Bounds{Buffered: buffered, Unread: maxUnread})
}

func (e *browserEnd) Offer(ctx context.Context) (string, error) {
	return e.describe(ctx, "createOffer")
}

func (e *browserEnd) Answer(ctx context.Context, offer string) (string, error) {
	if err := e.take(ctx, "offer", "actpass", offer); err != nil {
		return "", err
	}
	return e.describe(ctx, "createAnswer")
}

func (e *browserEnd) TakeAnswer(ctx context.Context, answer string) error {
	return e.take(ctx, "answer", "active", answer)
}

func (e *browserEnd) describe(ctx context.Context, method string) (string, error) {
	ours, err := jsweb.Await(ctx, e.conn.Call(method))
	if err != nil {
		return "", err
	}
	_, err = jsweb.Await(ctx, e.conn.Call("setLocalDescription", ours))
	sdp := ours.Get("sdp").String()
	fingerprint := strings.ToLower(strings.ReplaceAll(attribute(sdp, "fingerprint:sha-256 "), ":", ""))
	return description{attribute(sdp, "ice-ufrag:"), attribute(sdp, "ice-pwd:"), fingerprint}.String(), err
}

func attribute(sdp, name string) string {
	_, rest, _ := strings.Cut(sdp, "\na="+name)
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

const sdpForm = `v=0
o=- 1 1 IN IP4 0.0.0.0
s=-
t=0 0
a=group:BUNDLE 0
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 0.0.0.0
a=mid:0
a=ice-ufrag:%s
a=ice-pwd:%s
a=ice-options:trickle
a=fingerprint:sha-256 %s
a=setup:%s
a=sctp-port:5000
a=max-message-size:%d
`

func (e *browserEnd) take(ctx context.Context, kind, role, text string) error {
	d, err := parseDescription(text)
	if err != nil {
		return err
	}
	sum, _ := hex.DecodeString(d.fingerprint) // the browser refuses one that is too short
	sdp := fmt.Sprintf(sdpForm, d.name, d.password, strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":"), role, pipes.MaxMessageSize)
	theirs := jsweb.Object("type", js.ValueOf(kind))
	theirs.Set("sdp", strings.ReplaceAll(sdp, "\n", "\r\n"))
	if _, err = jsweb.Await(ctx, e.conn.Call("setRemoteDescription", theirs)); err != nil {
		return cmp.Or[error](context.Cause(ctx), errDescription)
	}
	return nil
}

func (e *browserEnd) AddCandidate(text string) {
	if text, ok := e.in.pass(text); ok {
		theirs := jsweb.Object("candidate", js.ValueOf(text))
		theirs.Set("sdpMLineIndex", 0)
		e.conn.Call("addIceCandidate", theirs).Call("catch", js.Global().Get("Boolean")) // one candidate less
	}
}

func (e *browserEnd) Open(ctx context.Context) (peers.Watched, error) {
	if err := cmp.Or(e.reliable.AwaitOpen(ctx), e.unreliable.AwaitOpen(ctx)); err != nil {
		return nil, err
	}
	e.readRoute(ctx)
	session := pipes.NewSession(e.reliable, e.unreliable, e.timeout)
	go func() {
		for {
			select {
			case <-time.After(routeGap):
				e.readRoute(context.Background())
			case <-session.Gone():
				return
			}
		}
	}()
	return session, nil
}

func (e *browserEnd) readRoute(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, routeGap) // a connection that is closed meanwhile never answers
	defer cancel()
	report, err := jsweb.Await(ctx, e.conn.Call("getStats"))
	if err != nil {
		return
	}
	all := js.Global().Get("Array").Call("from", report.Call("values"))
	for i := range all.Length() {
		pair := all.Index(i)
		if id := pair.Get("selectedCandidatePairId"); id.Truthy() {
			pair = report.Call("get", id)
		} else if !pair.Get("selected").Truthy() { // Firefox's way
			continue
		}
		local, remote := report.Call("get", pair.Get("localCandidateId")), report.Call("get", pair.Get("remoteCandidateId"))
		if local.Truthy() && remote.Truthy() {
			isRelayed := local.Get("candidateType").String() == "relay" || local.Get("relayProtocol").Truthy()
			e.route.Store(new(routeOf(true, isRelayed, portOf(local), portOf(remote))))
		}
	}
}

func portOf(candidate js.Value) int {
	if port := candidate.Get("port"); port.Truthy() {
		return port.Int()
	}
	return 0
}

func (e *browserEnd) Route() Route { return *e.route.Load() }

func (e *browserEnd) Close() {
	e.handlers.Release()
	_, _ = e.reliable.Close(), e.unreliable.Close() // always nil
	e.conn.Call("close")
}
