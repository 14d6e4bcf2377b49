package arena

import (
	"strings"
	"unicode"
)

const maxNameLength = 12

// CleanName makes any bytes a short name in plain text: no control codes, and nothing that stacks or flips text.
func CleanName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if !unicode.IsPrint(r) || unicode.IsMark(r) || r == unicode.ReplacementChar {
			return -1
		}
		return r
	}, name[:min(len(name), 1024)])
	letters := []rune(strings.Join(strings.Fields(plain), " "))
	if len(letters) == 0 {
		return "Pilot"
	}
	return strings.TrimSpace(string(letters[:min(len(letters), maxNameLength)]))
}
