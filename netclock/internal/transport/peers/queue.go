package peers

// A queue is a first-in, first-out ring. It takes no memory until it is used, and allocates nothing once it has
// reached its working size. Its user enforces the limit. The zero value is empty.
type queue[T any] struct {
	slots       []T
	head, count int
}

// Len returns the number of items.
func (q *queue[T]) Len() int { return q.count }

// At returns the i-th oldest item.
func (q *queue[T]) At(i int) *T { return &q.slots[(q.head+i)%len(q.slots)] }

// Push adds an item at the back.
func (q *queue[T]) Push(item T) {
	if q.count == len(q.slots) {
		grown := make([]T, max(2, 2*q.count))
		n := copy(grown, q.slots[q.head:])
		copy(grown[n:], q.slots[:q.head])
		q.slots, q.head = grown, 0
	}
	q.count++
	*q.At(q.count - 1) = item
}

// Pop removes the oldest item, which must exist.
func (q *queue[T]) Pop() T {
	var zero T
	item := q.slots[q.head]
	q.slots[q.head] = zero
	q.head = (q.head + 1) % len(q.slots)
	q.count--
	return item
}
