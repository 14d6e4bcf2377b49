package natlab

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed firefox.js
var firefoxPreferences []byte

// profile is in Folder, and so is removed once every process in the lab has ended.
func (l *Lab) profile() string {
	folder, err := os.MkdirTemp(l.Folder, "")
	if err != nil {
		l.t.Fatal(err)
	}
	return folder
}

// Chromium returns the command for a headless one that shows a page.
func (l *Lab) Chromium(url string) *exec.Cmd {
	return exec.Command(Need(l.t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-popup-blocking", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE "+Server,
		"--remote-debugging-port=0", "--user-data-dir="+l.profile(), url)
}

// Firefox is as Chromium. No preference keeps it from its maker's servers, so it runs only in a lab.
func (l *Lab) Firefox(url string) *exec.Cmd {
	profile := l.profile()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), firefoxPreferences, 0o600); err != nil {
		l.t.Fatal(err)
	}
	command := exec.Command(Need(l.t, "firefox-esr"), "--headless", "--no-remote", "--profile", profile, url)
	command.Env = append(os.Environ(), "HOME="+profile)
	return command
}
