package signal

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

// What a player may ask a dedicated server for, beside a code.
const (
	NewRoom  = "new"
	OpenRoom = "open"
)

const (
	// StatusGap is the longest time between two.
	StatusGap = time.Second
	// StatusSilence is when a server and its rendezvous each give their line up.
	StatusSilence = 3 * time.Second
	// MaxCodes is the most in a message.
	MaxCodes = 400
	// SecretVariable is where the programs find the operator's secret, which a command line would show to other users.
	SecretVariable = "RENDEZVOUS_SECRET" //nolint:gosec // a name
	leastSecret    = 16
)

// A Load is how busy a dedicated server is.
type Load struct {
	// Most is the limit on Matches, and 0 while the server drains.
	Matches int `json:"matches"`
	Most    int `json:"most"`
	// Vacancies are those that quick play could fill.
	Vacancies int `json:"vacancies"`
}

// OperatorToken returns what a server shows for the operator's secret.
func OperatorToken(secret string) (Token, error) {
	if secret = strings.TrimSpace(secret); len(secret) < leastSecret {
		return "", fmt.Errorf("%w: the servers' secret (%s) has %d bytes, want at least %d", netclock.ErrConfig, SecretVariable, len(secret), leastSecret)
	}
	sum := sha256.Sum256([]byte("ebitempo's servers " + secret))
	return Token(base64.RawURLEncoding.EncodeToString(sum[:])), nil
}
