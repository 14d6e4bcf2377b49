// Package docs_test keeps the manual true to the code.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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

func TestEveryLinkLeadsToAFile(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]*)?\)`)
	inlineCode := regexp.MustCompile("`[^`\n]*`")
	for path, text := range files(t, ".md") {
		prose := inlineCode.ReplaceAllString(snippet.ReplaceAllString(text, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
