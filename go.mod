module github.com/ebitempo/ebitempo

go 1.26.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.10.6
	github.com/quic-go/quic-go v0.66.0
	go.uber.org/goleak v1.3.0
)

require (
	github.com/ebitengine/gomobile v0.0.0-20260820040257-d11f821a26a6 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	golang.org/x/crypto v0.54.0 // indirect
	golang.org/x/image v0.49.0 // indirect
	golang.org/x/net v0.56.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)
