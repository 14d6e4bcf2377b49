package peers

import (
	"time"

	"github.com/ebitempo/ebitempo/netclock"
)

const (
	// maxQueuedDatagrams bounds each of a peer's unreliable queues.
	maxQueuedDatagrams = 256
	// maxInputWait is how long an input or a report is worth sending. A late pong still shows that the host is there.
	maxInputWait = 500 * time.Millisecond
	// Inputs flow while they come within inputGap of each other. A host's reports are rarer.
	inputGap = 40 * time.Millisecond
	// urgentRoom is enough of the window for a ping and an input.
	urgentRoom = 150
	// One packet takes about packetPayload bytes of datagrams. More than maxPacked of them could fill quic-go's queue.
	packetPayload, maxPacked = 1120, 12
)

type outgoing struct {
	data   []byte
	queued time.Time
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
	// A packet may overrun the window, which makes the most of a small window. But what comes next must then
	// wait for an acknowledgement: a ping can afford that, and a stream of inputs cannot.
	next := o.game().At(0).data
	if time.Now().Before(o.inputsFlowUntil) {
		return o.hasRoom(urgentRoom + len(next))
	}
	return packedSize(next) <= o.packetLeft || o.hasRoom(urgentRoom)
}

// packedSize counts a small datagram as larger, so that at most maxPacked fill a packet.
func packedSize(datagram []byte) int { return max(len(datagram), packetPayload/maxPacked) }

// notePacked keeps count of how much more would fill the packet that a datagram has joined.
func (o *outbox) notePacked(datagram []byte) {
	if _, packs := o.session.(packer); !packs {
		return
	}
	if packedSize(datagram) > o.packetLeft {
		o.packetLeft = packetPayload
	}
	o.packetLeft -= packedSize(datagram)
}

func (o *outbox) datagram(channel netclock.Channel, data []byte) error {
	direct, err := o.queueDatagram(channel, data)
	if direct != nil {
		o.send(direct)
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
		o.send(data)
	}
}

func (o *outbox) send(datagram []byte) {
	o.bytesOut.Add(uint64(len(datagram)))
	_ = o.session.SendDatagram(datagram) // lost; the readers notice a dead session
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
		o.notePacked(next)
		o.gameSent++
		o.streamCredit = min(o.streamCredit+len(next), minWrite)
		return next
	}
	o.sending = false
	o.packetLeft = 0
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
