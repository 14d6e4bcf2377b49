//go:build !js

package traverse

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/dtls/v3/pkg/crypto/selfsign"
	dtlsnet "github.com/pion/dtls/v3/pkg/net"
	"github.com/pion/sctp"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/peers"
	"github.com/ebitempo/ebitempo/netclock/internal/transport/pipes"
)

var errFingerprint = errors.New("the other end's certificate is not the one that it has named")

// channels is a native end of WebRTC's data channels: two streams of SCTP over DTLS.
type channels struct {
	certificate tls.Certificate
	timeout     time.Duration
	secure      *dtls.Conn
	association *sctp.Association
}

func newChannels(timeout time.Duration) (*channels, error) {
	certificate, err := selfsign.GenerateSelfSigned()
	return &channels{certificate: certificate, timeout: timeout}, err
}

func fingerprintOf(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

func (c *channels) Fingerprint() string { return fingerprintOf(c.certificate.Certificate[0]) }

func (c *channels) Open(ctx context.Context, path net.Conn, theirFingerprint string, isHost bool) (_ peers.Watched, err error) {
	if err := c.shakeHands(ctx, path, theirFingerprint, isHost); err != nil {
		return nil, err
	}
	c.association, err = sctp.ClientContext(ctx, sctp.WithNetConn(&calmed{Conn: c.secure}), sctp.WithLoggerFactory(silent), sctp.WithMTU(1191),
		sctp.WithMaxReassemblyQueueEntries(1<<14), // or else its buffer could hold a million chunks of one byte
		// SCTP answers loss by holding up both streams. The session's own window protects the link instead.
		sctp.WithMinCwnd(32_000), sctp.WithRTOMin(200), sctp.WithRTOMax(1000))
	if err != nil {
		return nil, err
	}
	reliable, reliableErr := c.association.OpenStream(0, sctp.PayloadTypeWebRTCBinary)
	unreliable, unreliableErr := c.association.OpenStream(1, sctp.PayloadTypeWebRTCBinary)
	if err := errors.Join(reliableErr, unreliableErr); err != nil {
		return nil, err
	}
	unreliable.SetReliabilityParams(true, sctp.ReliabilityTypeRexmit, 0)
	return pipes.NewSession(pipes.Messages(stream{reliable}), pipes.Messages(stream{unreliable}), c.timeout), nil
}

// shakeHands has the host begin, as a browser that answers does.
func (c *channels) shakeHands(ctx context.Context, path net.Conn, theirFingerprint string, isHost bool) (err error) {
	var asClient []dtls.ClientOption
	asServer := []dtls.ServerOption{dtls.WithClientAuth(dtls.RequireAnyClientCert), dtls.WithInsecureSkipVerifyHello(true)} // ICE has shown that the address is true
	for _, option := range []dtls.Option{
		dtls.WithCertificates(c.certificate), dtls.WithLoggerFactory(silent), dtls.WithFlightInterval(200 * time.Millisecond),
		dtls.WithSRTPProtectionProfiles(dtls.SRTP_AEAD_AES_128_GCM, dtls.SRTP_AES128_CM_HMAC_SHA1_80), // unused, but a browser asks for one
		dtls.WithReplayProtectionWindow(1024), dtls.WithInsecureSkipVerify(true), // the fingerprint takes the place of a chain
		dtls.WithVerifyPeerCertificate(func(chain [][]byte, _ [][]*x509.Certificate) error {
			if len(chain) == 0 || fingerprintOf(chain[0]) != theirFingerprint {
				return errFingerprint
			}
			return nil
		}),
	} {
		asClient, asServer = append(asClient, option), append(asServer, option)
	}
	if isHost {
		c.secure, err = dtls.ClientWithOptions(dtlsnet.PacketConnFromConn(path), path.RemoteAddr(), asClient...)
	} else {
		c.secure, err = dtls.ServerWithOptions(dtlsnet.PacketConnFromConn(path), path.RemoteAddr(), asServer...)
	}
	if err != nil {
		return err
	}
	return c.secure.HandshakeContext(ctx)
}

// Close ignores errors: nothing is left to lose.
func (c *channels) Close() {
	if c.association != nil {
		_ = c.association.Close()
	}
	if c.secure != nil {
		_ = c.secure.Close()
	}
}

type stream struct{ *sctp.Stream }

// Write names the type each time: pion forgets a stream's default whenever data arrives, and a browser drops what has none.
func (s stream) Write(data []byte) (int, error) {
	return s.WriteSCTP(data, sctp.PayloadTypeWebRTCBinary)
}

// Close only ends the reading. pion's own would wait for the other end.
func (s stream) Close() error { return s.SetReadDeadline(time.Now()) }

// skipGap is the least time between two of SCTP's requests to skip a lost message.
const skipGap = 100 * time.Millisecond

// calmed drops most such requests. pion makes one at every acknowledgement while any unreliable message is on its way, lost or not,
// and each is acknowledged in turn. That comes to thousands of packets a second, which take half of a slow link.
type calmed struct {
	net.Conn
	skippedAt time.Time // pion writes from one goroutine
}

func (c *calmed) Write(packet []byte) (int, error) {
	const firstChunk, forwardTSN, interleavedForwardTSN = 12, 192, 194
	if len(packet) > firstChunk && (packet[firstChunk] == forwardTSN || packet[firstChunk] == interleavedForwardTSN) {
		if time.Since(c.skippedAt) < skipGap {
			return len(packet), nil
		}
		c.skippedAt = time.Now()
	}
	return c.Conn.Write(packet)
}
