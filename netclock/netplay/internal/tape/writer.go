package tape

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/netplay/internal/wire"
)

const (
	// maxWaiting chunks, and maxWaitingBytes of them, may wait for a slow disk.
	maxWaiting, maxWaitingBytes = 1024, 128 << 20
	// Close waits for at most closePatience.
	closePatience = 10 * time.Second
	// MaxTurnsSize is the most bytes in a chunk of turns. One is written once it has half of that.
	MaxTurnsSize = 1 << 20
)

var errSlow = fmt.Errorf("%w: the disk is too slow for the recording", netclock.ErrQueueFull)

// A Writer writes a file on a goroutine of its own, so that no call but Close waits. Any goroutine may use it.
type Writer struct {
	queue   chan []byte
	done    chan struct{}
	onError func(error)

	mu            sync.Mutex
	ended         bool
	err           error
	turns         []byte // of the chunk that is being filled
	size          int64
	count, unsent int
}

// NewWriter begins a file. onError gets the error that ends it, on any goroutine.
func NewWriter(file io.Writer, onError func(error)) *Writer {
	w := &Writer{queue: make(chan []byte, maxWaiting), done: make(chan struct{}), onError: onError}
	w.enqueue(append([]byte(magic), version))
	go w.write(file)
	return w
}

func (w *Writer) write(file io.Writer) {
	defer close(w.done)
	for data := range w.queue {
		_, err := file.Write(data)
		w.mu.Lock()
		w.unsent -= len(data)
		w.mu.Unlock()
		if err != nil {
			w.End(err)
			return
		}
	}
}

func (w *Writer) enqueue(data []byte) {
	w.size += int64(len(data))
	w.unsent += len(data)
	w.count++
	switch {
	case w.ended:
	case w.size > maxSize || w.count > MaxChunks:
		w.end(ErrTooLong)
	case len(w.queue) == maxWaiting || w.unsent > maxWaitingBytes:
		w.end(errSlow)
	default:
		w.queue <- data
	}
}

func (w *Writer) flush() {
	if len(w.turns) > 0 {
		w.enqueue(encode(Turns, w.turns))
		w.turns = w.turns[:0]
	}
}

func (w *Writer) end(err error) {
	if err != nil && w.err == nil {
		w.err = err
		w.onError(err)
	}
	if !w.ended {
		w.ended = true
		close(w.queue)
	}
}

// Add writes a chunk, after the turns so far.
func (w *Writer) Add(kind Kind, data []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	w.enqueue(encode(kind, data))
}

// AddTurn adds one to the chunk that is being filled, and with flush writes that.
func (w *Writer) AddTurn(turn []byte, flush bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns = wire.AppendBytes(w.turns, turn)
	if flush || len(w.turns) > MaxTurnsSize/2 {
		w.flush()
	}
}

// End ends the file after the turns so far. err may be nil.
func (w *Writer) End(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	w.end(err)
}

// Ended reports whether it takes no more, and why.
func (w *Writer) Ended() (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ended, w.err
}

// Close ends the file, and waits until it is written.
func (w *Writer) Close() error {
	w.End(nil)
	var late error
	select {
	case <-w.done:
	case <-time.After(closePatience):
		late = errSlow
	}
	_, err := w.Ended()
	return cmp.Or(err, late)
}
