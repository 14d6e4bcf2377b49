// Package docs_test keeps the manual true to the code.
package docs_test

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// files returns the text of every file of the repository with this extension, by path.
func files(t *testing.T, extension string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d %s files: %v", len(texts), extension, err)
	}
	return texts
}

var snippet = regexp.MustCompile("(?s)```go\r?\n(.*?)```")

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestEverySnippetIsCompiledCode(t *testing.T) {
	var code strings.Builder
	for _, text := range files(t, ".go") {
		code.WriteString(squeeze(text))
	}
	for path, text := range files(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(code.String(), squeeze(match[1])) {
				t.Errorf("%s: no Go file contains:\n%s", path, match[1])
			}
		}
	}
}

// anchors returns those of a page's headings, as GitHub makes them.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*?)\r?$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsToAFileAndOneHeading(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]*)?\)`)
	inlineCode := regexp.MustCompile("`[^`\n]*`")
	pages := files(t, ".md")
	for path, text := range pages {
		prose := inlineCode.ReplaceAllString(snippet.ReplaceAllString(text, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			found := slices.DeleteFunc(anchors(pages[target]), func(anchor string) bool { return anchor != match[2] })
			if match[2] != "" && len(found) != 1 {
				t.Errorf("%s: %s has %d headings for %s", path, target, len(found), match[2])
			}
		}
	}
}
