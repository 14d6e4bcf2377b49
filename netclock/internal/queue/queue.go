// Package queue has a first-in, first-out ring that grows on demand.
package queue

// A Queue takes no memory until it is used, and allocates nothing once it has
// reached its working size. Its user enforces the limit. The zero value is empty.
type Queue[T any] struct {
	slots       []T
	head, count int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.count }

// At returns the i-th oldest item.
func (q *Queue[T]) At(i int) *T { return &q.slots[(q.head+i)%len(q.slots)] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) {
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
func (q *Queue[T]) Pop() T {
	var zero T
	item := q.slots[q.head]
	q.slots[q.head] = zero
	q.head = (q.head + 1) % len(q.slots)
	q.count--
	return item
}
