package signal

import (
	"errors"
	"strings"
	"testing"
)

const (
	aCode   Code   = "KD4M-7TWP"
	aSecret Secret = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func TestACodeIsReadAsPeopleTypeIt(t *testing.T) {
	for _, text := range []string{
		"KD4M-7TWP", "kd4m-7twp", "kd4m7twp", " K D 4 M  7 T W P\r\n", "KD4M–7TWP", "KD4M_7TWP", "KD4M.7TWP", `"KD4M-7TWP".`, "`kd4m-7twp`",
		"ＫＤ４Ｍ－７ＴＷＰ", "ｋｄ４ｍー７ｔｗｐ", "ＫＤ４Ｍ　７ＴＷＰ", "\ufeffKD4M\u200b-7TWP\u00a0", "#join=KD4M-7TWP", "КD4М-7ТWР",
		"https://example.com/#join=KD4M-7TWP", "example.com/game#join=kd4m7twp", "KD4M%207TWP", "%EF%BC%ABD4M-7TWP",
	} {
		if got, err := Parse(text); err != nil || got.Code != aCode || got.Secret != "" {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestALinkIsReadAsPeoplePasteIt(t *testing.T) {
	want := Invitation{"https://example.com/My-Game/?v=2", aCode, aSecret}
	link := want.Link()
	for _, text := range []string{
		link, " <" + link + ">\n", "Join me at " + link + " tonight!", link[:40] + "\n  " + link[40:], link + "&name=Ada", strings.TrimPrefix(link, "https://"),
		strings.Replace(link, "#", "#name=Ada&", 1), strings.Replace(link, "#", "%23", 1), strings.Replace(link, "join=", "join%3D", 1),
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestWhatIsNoCodeIsToldWhy(t *testing.T) {
	link := Invitation{"https://example.com/", aCode, aSecret}.Link()
	for text, want := range map[string]string{
		"": "this has 0", "KD4M-7TW": "this has 7", "KD4M-7TWPP": "this has 9", "KD4M-7TW0": `a '0'`,
		"https://example.com/": "no # in it", link[:len(link)-1]: "end of the link", strings.Repeat("K", 5000): "5000 bytes",
	} {
		if _, err := Parse(text); !errors.Is(err, ErrCode) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestCodesUseEveryLetterInEveryPlace(t *testing.T) {
	seen := map[[2]int]bool{}
	for i := range 500 {
		for place, letter := range Token(rune(i)).Code() {
			seen[[2]int{place, int(letter)}] = true
		}
	}
	if len(seen) != codeLength*len(alphabet)+1 {
		t.Errorf("%d pairs of a place and a letter", len(seen))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("ｋｄ４ｍー７ｔｗｐ")
	f.Add("İ http://a#join=KD4M-7TWP." + string(aSecret))
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := Parse(text); err == nil {
			if again, err := Parse(string(first.Code)); err != nil || again.Code != first.Code {
				t.Errorf("%q gives %q, and that gives %q, %v", text, first.Code, again.Code, err)
			}
		}
	})
}
