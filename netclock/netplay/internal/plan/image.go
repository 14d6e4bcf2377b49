package plan

import (
	"math"

	"github.com/ebitempo/ebitempo/netclock/netplay/internal/table"
)

// EmptyImage returns the image that has nothing in it. It is no value, but a base for the first.
func (p *compiled) EmptyImage() *table.Image { return p.book().empty }

// Capture returns a value's image, which shares what it can with another. That may be nil.
func (p Plan[T]) Capture(value *T, like *table.Image) (_ *table.Image, err error) {
	w, root := p.walker(), block{addressOf(value), p.root, 1}
	defer func() { w.layout.reset(); w.encoder.reset(); p.spare.Put(w) }()
	defer catch(&err)
	if like == nil {
		like = p.EmptyImage()
	}
	e := &w.encoder
	w.layout.survey(root)
	w.builder.Start(like)
	e.b, e.book, e.image = w.a[:0], p.book(), &w.builder
	e.run(root, e.book.byNode[p.root.id])
	w.a = e.b
	return w.builder.Finish(e.b), nil
}

// Restore is Decode for an image. The shelf may be nil.
func (p Plan[T]) Restore(im *table.Image, value *T, limit int, shelf *Shelf) error {
	return p.decode(value, limit, func(d *decoder, root block) {
		defer shelf.finish()
		// The bytes that are left say nothing of how many numbers are, so only the limit on memory holds.
		d.book, d.shelf, d.owed = p.book(), shelf, -math.MaxInt32/2
		d.rest = d.image.Start(im)
		d.run(root, d.book.byNode[p.root.id])
		require(len(d.rest) == 0)
		require(d.image.Finish())
	})
}
