package peers

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxQueuedBytes bounds the reliable messages waiting to go to one peer, and those from it.
	maxQueuedBytes = 4 << 20

	channels = int(netclock.GameChannel) + 1
)

// An outbox stands between senders, who never wait, and a session, which may. It hands a Windowed session only
// what can leave at once, so that all waiting is done here, where stale datagrams can be dropped.
//
// The clock's and prediction's datagrams go first. The game's datagrams and the stream share the room equally, and
// transfers get what is left. Its goroutines exist only while there is something to send, so an idle peer has none.
type outbox struct {
	session  Session
	window   Windowed // nil if the session cannot tell its room
	running  *sync.WaitGroup
	bytesOut *atomic.Uint64 // of all its node's peers
	// Bound once, because starting a method value as a goroutine allocates.
	sendDatagrams, sendStream func()
	wantsRoom                 atomic.Bool

	mu        sync.Mutex
	shut      bool
	datagrams [channels]queue[outgoing]
	gameBytes int
	freshness freshness
	spare     [][]byte
	sending   bool
	// packetLeft is how many more bytes would fill the packet that is being handed over.
	packetLeft int

	lastInput, inputsFlowUntil time.Time

	pending, batch []byte // frames for the stream; those in batch are being written
	unwritten      []byte // the rest of batch
	queued         int    // pending, plus what is left of batch
	writing        bool
	// streamCredit rises with the game's datagrams and falls with the stream's bytes, while both wait.
	streamCredit int
	transfers    outgoingTransfers

	dropped, datagramsOut, reliableOut uint64
	gameSent, gameDropped              uint64
}

func (o *outbox) init(session Session, running *sync.WaitGroup, bytesOut *atomic.Uint64) {
	o.session, o.running, o.bytesOut = session, running, bytesOut
	o.sendDatagrams, o.sendStream = o.drainDatagrams, o.drainStream
	o.window, _ = session.(Windowed)
	if o.window != nil {
		o.window.OnRoom(o.roomGrew)
	}
}

func (o *outbox) roomGrew() {
	if o.wantsRoom.Load() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.wantsRoom.Store(false)
		o.resume()
	}
}

// hasRoom reports whether the session would send this many bytes at once. If not, it will call roomGrew.
func (o *outbox) hasRoom(bytes int) bool {
	if o.window == nil || o.window.Room() >= bytes {
		return true
	}
	o.wantsRoom.Store(true)
	return o.window.Room() >= bytes // it may have grown just now
}

// resume starts whichever goroutine has something that may go.
func (o *outbox) resume() {
	if !o.sending && !o.shut && (o.inputMayGo() || o.gameMayGo()) {
		o.start(&o.sending, o.sendDatagrams)
	}
	if !o.writing && (o.framesMayGo() || o.chunkMayGo(time.Now())) {
		o.start(&o.writing, o.sendStream)
	}
}

func (o *outbox) start(isRunning *bool, drain func()) {
	if !*isRunning {
		*isRunning = true
		o.running.Add(1)
		go drain()
	}
}

// close refuses all further sends, and returns the number of reliable messages that it ever took.
func (o *outbox) close() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shut = true
	o.transfers.abandon()
	o.resume() // what waits for room now fails at once, so nothing starts later
	return o.reliableOut
}
