// Package signal is what players and a rendezvous say to one another: codes, links and messages.
package signal

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ebitempo/ebitempo/netclock/internal/transport/address"
)

const (
	// alphabet has no two characters that look alike, and no vowel to spell a word with.
	alphabet   = "34679CDFHJKMNPRTVWXY"
	codeLength = 8
	// secretLength is that of rand.Text: 130 bits.
	secretLength = 26
	// maxInvitation is far longer than any link.
	maxInvitation = 4096
	linkKey       = "join="
)

// ErrCode is roomlink.ErrCode.
var ErrCode = errors.New("not a room's code")

// A Code names a room, as in KD4M-7TWP.
type Code string

// A Token is a host's right to a code. The code follows from it, so a rendezvous that has restarted can check the claim.
type Token string

// NewToken returns a random one.
func NewToken() Token { return Token(rand.Text()) }

// Code is slow on purpose, against a search for another token with the same code.
func (t Token) Code() Code {
	key, _ := pbkdf2.Key(sha256.New, string(t), []byte("ebitempo's code of a room"), 512, sha256.Size) // the lengths are legal
	number, letters := binary.BigEndian.Uint64(key), make([]byte, codeLength)
	for i := range letters {
		letters[i] = alphabet[number%uint64(len(alphabet))]
		number /= uint64(len(alphabet))
	}
	return withDash(string(letters))
}

func withDash(letters string) Code {
	return Code(letters[:codeLength/2] + "-" + letters[codeLength/2:])
}

// An Invitation is a code, or all that a link holds.
type Invitation struct {
	Page   string // the URL before the #
	Code   Code
	Secret Secret
}

// Link returns the URL. Its secret is in the fragment, which a browser sends to no server.
func (i Invitation) Link() string {
	page, _, _ := strings.Cut(i.Page, "#")
	return strings.TrimSuffix(page+"#"+linkKey+string(i.Code)+"."+strings.ToLower(string(i.Secret)), ".")
}

// twins are the Cyrillic and Greek capitals that look like ours.
var twins = strings.NewReplacer("С", "C", "Н", "H", "К", "K", "М", "M", "Р", "P", "Т", "T", "Х", "X", "У", "Y",
	"Η", "H", "Κ", "K", "Μ", "M", "Ν", "N", "Ρ", "P", "Τ", "T", "Χ", "X", "Υ", "Y")

// Parse reads a code or a link as people type or paste it.
func Parse(text string) (i Invitation, err error) {
	if len(text) > maxInvitation {
		return i, fmt.Errorf("%w: it is %d bytes long", ErrCode, len(text))
	}
	text = strings.Replace(width.Fold.String(strings.ToValidUTF8(text, "?")), "%23", "#", 1) // as some apps write it
	page, fragment, hasFragment := strings.Cut(text, "#")
	switch start := strings.Index(strings.Map(lowerASCII, page), "http"); {
	case start >= 0 && strings.Contains(page[start:], "://") && !hasFragment:
		return i, fmt.Errorf("%w: the link has no # in it; was it copied whole?", ErrCode)
	case start >= 0 && strings.Contains(page[start:], "://"):
		i.Page, text = address.Clean(page[start:]), fragment
	case hasFragment && strings.Contains(page, "."):
		i.Page, text = "https://"+address.Clean(page), fragment
	}
	if plain, err := url.PathUnescape(text); err == nil { // a browser escapes what is typed after the #
		text = width.Fold.String(plain)
	}
	text = twins.Replace(strings.ToUpper(address.Clean(text)))
	if _, value, found := strings.Cut(text, strings.ToUpper(linkKey)); found {
		text, _, _ = strings.Cut(value, "&")
	}
	letters, secret, _ := strings.Cut(strings.TrimFunc(text, isSeparator), ".")
	if len(letters) == codeLength/2 && i.Page == "" { // the dot stood for the dash
		letters, secret = letters+secret, ""
	}
	if i.Code, err = parseCode(letters); err != nil {
		return i, err
	}
	if secret != "" {
		if len(secret) < secretLength {
			return i, fmt.Errorf("%w: the end of the link is missing; was it copied whole?", ErrCode)
		}
		i.Secret = Secret(secret[:secretLength]) // the rest is a sentence that the link stood in
	}
	return i, nil
}

// lowerASCII leaves the length of a valid text as it is.
func lowerASCII(r rune) rune {
	if r < unicode.MaxASCII {
		return unicode.ToLower(r)
	}
	return r
}

// isSeparator includes the long vowel mark, which a Japanese keyboard types for a dash.
func isSeparator(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) || r == 'ー' }

func parseCode(text string) (Code, error) {
	letters := []rune(strings.Join(strings.FieldsFunc(text, isSeparator), ""))
	if len(letters) != codeLength {
		return "", fmt.Errorf("%w: a code has %d letters and digits, and this has %d", ErrCode, codeLength, len(letters))
	}
	for _, letter := range letters {
		if !strings.ContainsRune(alphabet, letter) {
			return "", fmt.Errorf("%w: no code has a %q in it", ErrCode, letter)
		}
	}
	return withDash(string(letters)), nil
}
