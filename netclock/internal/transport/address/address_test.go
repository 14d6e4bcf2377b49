package address

import (
	"errors"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add(" “" + Fingerprint(nil) + "@[::1]:4433” ")
	f.Add("example.test:1")
	f.Add("@:")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := Parse(text, "")
		if err != nil {
			if !errors.Is(err, ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		if again, err := Parse(a.String(), ""); again != a && len(a.String()) <= maxLength {
			t.Fatalf("%q is %+v, but comes back as %+v, %v", text, a, again, err)
		}
	})
}
