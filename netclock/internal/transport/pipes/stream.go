package pipes

import "bytes"

const (
	// streamCredit is how many unread bytes of the stream an end holds. The writer waits beyond that, so the
	// reader of the pipe never has to, and datagrams pass a game that has stopped reading.
	streamCredit = 512 << 10
	// grantSize is how much is read before it is granted again, and the largest empty buffer that is kept.
	grantSize = 32 << 10
	// A piece is a small part of the window. The time to send a larger one would look like a queue, and
	// keep the window from growing. A ping waits in its lane for at most one.
	leastPiece, mostPiece = 1100, 8 << 10
)

// Write implements peers.Session. It queues one piece at a time, so that datagrams go in between.
func (s *session) Write(data []byte) (written int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for written < len(data) {
		for s.err() == nil && !s.pieceMayGo() {
			s.writable.Wait()
		}
		if err := s.err(); err != nil {
			return written, err
		}
		piece := min(max(s.stream.window.size/marksPerWindow, leastPiece), mostPiece)
		size := min(len(data)-written, piece, s.maySend)
		s.stream.push(&s.stream.ordinary, encode(kindStream, data[written:written+size]))
		s.pieceWaits = true
		s.maySend -= size
		written += size
	}
	return written, nil
}

func (s *session) pieceMayGo() bool {
	// The outbox keeps to Room, which with two pipes describes only the unreliable one.
	hasRoom := s.stream == s.datagrams || s.stream.room() > 0
	return hasRoom && !s.pieceWaits && s.maySend > 0
}

// Read implements peers.Session.
func (s *session) Read(buffer []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err() == nil && s.unread.Len() == 0 {
		s.readable.Wait()
	}
	if err := s.err(); err != nil {
		return 0, err
	}
	n, err := s.unread.Read(buffer)
	if s.unread.Len() == 0 && s.unread.Cap() > grantSize {
		s.unread = bytes.Buffer{}
	}
	s.ungranted += n
	if s.ungranted >= grantSize {
		s.mayReceive += s.ungranted
		s.stream.credit += s.ungranted
		s.ungranted = 0
		s.stream.ready.Signal()
	}
	return n, err
}

func (s *session) takePiece(piece []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(piece) > s.mayReceive {
		return errNoCredit
	}
	s.mayReceive -= len(piece)
	s.unread.Write(piece)
	s.readable.Broadcast()
	return nil
}

func (s *session) takeCredit(granted uint32) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if granted == 0 || granted > uint32(streamCredit-s.maySend) {
		return errMalformed
	}
	s.maySend += int(granted)
	s.writable.Broadcast()
	return nil
}
