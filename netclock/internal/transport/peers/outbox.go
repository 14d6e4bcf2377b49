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
	// maxQueuedDatagrams bounds each of a peer's unreliable queues.
	maxQueuedDatagrams = 256
	// maxInputWait is how long an input or a report is worth sending. A late pong still shows that the host is there.
	maxInputWait = 500 * time.Millisecond
	// Inputs flow while they come within inputGap of each other. A host's reports are rarer.
	inputGap = 40 * time.Millisecond
	// urgentRoom is enough of the window for a ping and an input.
	urgentRoom = 150

	// A write to the stream is of minWrite to maxWrite bytes, as the session has room.
	minWrite, maxWrite = 1100, 16 << 10
	// Up to smallWrite bytes wait for no room, so that a short message is not held up by its turn.
	smallWrite = 256
	// keptBuffer is the largest stream buffer that is kept for the next message.
	keptBuffer = 64 << 10

	channels = int(netclock.GameChannel) + 1
)

type outgoing struct {
	data   []byte
	queued time.Time
}

// An outbox stands between senders, who never wait, and a session, which may. It hands a Windowed session only
// what can leave at once, so that all waiting is done here, where stale datagrams can be dropped.
//
// The clock's and prediction's datagrams go first. The game's datagrams and the stream share the room equally, and
// transfers get what is left. Its goroutines exist only while there is something to send, so an idle peer has none.
type outbox struct {
	session Session
	window  Windowed // nil if the session cannot tell its room
	running *sync.WaitGroup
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

func (o *outbox) init(session Session, running *sync.WaitGroup) {
	o.session, o.running = session, running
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

func (o *outbox) inputs() *queue[outgoing] { return &o.datagrams[netclock.PredictChannel] }

func (o *outbox) game() *queue[outgoing] { return &o.datagrams[netclock.GameChannel] }

// A packer is a Windowed session that puts the datagrams that it holds into as few packets as it can.
type packer interface {
	// Holding reports whether a datagram has yet to leave.
	Holding() bool
}

// inputMayGo keeps inputs that have had to wait out of one packet, whose loss would take all their copies.
func (o *outbox) inputMayGo() bool {
	if o.inputs().Len() == 0 {
		return false
	}
	session, packs := o.session.(packer)
	if !packs || !session.Holding() {
		return true
	}
	o.wantsRoom.Store(true)
	return !session.Holding() // it may have left just now
}

func (o *outbox) gameMayGo() bool {
	streamsTurn := o.window != nil && o.queued > 0 && o.streamCredit > 0 && !o.writing
	if o.game().Len() == 0 || o.inputs().Len() > 0 || streamsTurn {
		return false
	}
	// A datagram may overrun the window, which makes the most of a small one. But what comes next must then
	// wait for an acknowledgement: a ping can afford that, and a stream of inputs cannot.
	needed := urgentRoom
	if time.Now().Before(o.inputsFlowUntil) {
		needed += len(o.game().At(0).data)
	}
	return o.hasRoom(needed)
}

func (o *outbox) datagram(channel netclock.Channel, data []byte) error {
	direct, err := o.queueDatagram(channel, data)
	if direct != nil {
		_ = o.session.SendDatagram(direct) // lost; the readers notice a dead session
		o.mu.Lock()
		defer o.mu.Unlock()
		o.spare = append(o.spare, direct)
	}
	return err
}

// queueDatagram returns the datagram instead if it is a ping or a pong that can leave at once. That spares a busy host a goroutine for each.
func (o *outbox) queueDatagram(channel netclock.Channel, data []byte) (direct []byte, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut {
		return nil, netclock.ErrNoPeer
	}
	var buffer []byte
	if n := len(o.spare); n > 0 {
		buffer, o.spare = o.spare[n-1], o.spare[:n-1]
	}
	buffer = append(append(buffer[:0], byte(channel)), data...)
	if channel == netclock.ClockChannel && !o.sending && o.window != nil && o.window.Room() > 0 {
		o.datagramsOut++
		return buffer, nil
	}
	now := time.Now()
	if o.datagrams[channel].Len() == maxQueuedDatagrams {
		o.drop(channel)
	}
	o.datagrams[channel].Push(outgoing{buffer, now})
	if channel == netclock.PredictChannel {
		o.noteInput(now)
	}
	if channel != netclock.GameChannel {
		o.start(&o.sending, o.sendDatagrams)
		return nil, nil
	}
	o.gameBytes += len(data)
	o.freshness.queued(o.game(), now)
	o.dropStale(now)
	o.resume()
	return nil, nil
}

func (o *outbox) noteInput(now time.Time) {
	if now.Sub(o.lastInput) < inputGap {
		o.inputsFlowUntil = now.Add(2 * inputGap)
	}
	o.lastInput = now
}

func (o *outbox) pop(channel netclock.Channel) []byte {
	data := o.datagrams[channel].Pop().data
	if channel == netclock.GameChannel {
		o.gameBytes -= len(data) - 1
	}
	return data
}

func (o *outbox) drop(channel netclock.Channel) {
	o.spare = append(o.spare, o.pop(channel))
	o.dropped++
	if channel == netclock.GameChannel {
		o.gameDropped++
	}
}

func (o *outbox) dropStale(now time.Time) {
	for o.game().Len() > 0 && o.freshness.oldestIsStale(o.game(), now) {
		o.drop(netclock.GameChannel)
	}
	for inputs := o.inputs(); inputs.Len() > 0 && now.Sub(inputs.At(0).queued) > maxInputWait; {
		o.drop(netclock.PredictChannel)
	}
}

func (o *outbox) drainDatagrams() {
	defer o.running.Done()
	for data := o.nextDatagram(nil); data != nil; data = o.nextDatagram(data) {
		_ = o.session.SendDatagram(data) // lost; the readers notice a dead session
	}
}

// nextDatagram takes back the buffer that has been sent, and returns nil when none may go.
func (o *outbox) nextDatagram(sent []byte) (next []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if sent != nil {
		o.spare = append(o.spare, sent)
		o.datagramsOut++
	}
	now := time.Now()
	o.dropStale(now)
	switch {
	case o.datagrams[netclock.ClockChannel].Len() > 0:
		return o.pop(netclock.ClockChannel)
	case o.inputMayGo():
		return o.pop(netclock.PredictChannel)
	case o.gameMayGo():
		o.freshness.left(o.game().At(0).queued, now)
		next = o.pop(netclock.GameChannel)
		o.gameSent++
		o.streamCredit = min(o.streamCredit+len(next), minWrite)
		return next
	}
	o.sending = false
	o.resume()
	return nil
}

func (o *outbox) flow() netclock.Flow {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropStale(time.Now())
	flow := netclock.Flow{Waiting: o.gameBytes, Sent: o.gameSent, Dropped: o.gameDropped}
	if o.window != nil {
		flow.Capacity = o.window.Capacity()
	}
	return flow
}

// frame queues a frame for the stream. A bye is the last that it takes.
func (o *outbox) frame(kind frameKind, payload []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shut {
		return netclock.ErrNoPeer
	}
	if kind != frameBye && o.queued+frameHeader+len(payload) > maxQueuedBytes {
		return netclock.ErrQueueFull
	}
	if kind == frameMessage {
		o.reliableOut++
	}
	o.shut = kind == frameBye
	o.queueFrame(kind, payload)
	return nil
}

func (o *outbox) queueFrame(kind frameKind, payload []byte) {
	o.pending = appendFrame(o.pending, kind, payload)
	o.queued += frameHeader + len(payload)
	o.resume()
}

func (o *outbox) framesMayGo() bool {
	if o.queued <= smallWrite || o.shut {
		return o.queued > 0
	}
	gamesTurn := o.window != nil && o.game().Len() > 0 && o.streamCredit <= 0
	return !gamesTurn && o.hasRoom(1)
}

func (o *outbox) drainStream() {
	defer o.running.Done()
	for data := o.nextWrite(0); data != nil; data = o.nextWrite(len(data)) {
		if _, err := o.session.Write(data); err != nil {
			// The stream alone may have been reset, and then the readers would never notice.
			o.session.Close(ReasonFor(err, CodeProtocol))
		}
	}
}

// nextWrite returns nil when nothing may go.
func (o *outbox) nextWrite(written int) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queued -= written
	if now := time.Now(); o.chunkMayGo(now) {
		o.queueChunk(now)
	} else if !o.framesMayGo() {
		o.writing = false
		if o.queued == 0 && cap(o.batch) > keptBuffer {
			o.batch, o.unwritten = nil, nil
		}
		o.resume()
		return nil
	}
	if len(o.unwritten) == 0 {
		if cap(o.batch) > keptBuffer {
			o.batch = nil
		}
		o.batch, o.pending = o.pending, o.batch[:0]
		o.unwritten = o.batch
	}
	data := o.unwritten[:min(len(o.unwritten), o.writeSize())]
	o.unwritten = o.unwritten[len(data):]
	o.streamCredit = max(o.streamCredit-len(data), -maxWrite)
	if o.game().Len() == 0 {
		o.streamCredit = 0
	}
	return data
}

func (o *outbox) writeSize() int {
	if o.window == nil || o.shut {
		return maxWrite
	}
	return min(max(o.window.Room(), minWrite), maxWrite)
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
