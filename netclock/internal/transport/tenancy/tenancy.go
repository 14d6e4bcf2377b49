// Package tenancy is what a netplay game and a server of many matches know of each other.
package tenancy

import "time"

// An Occupancy is how full a match is.
type Occupancy struct {
	// Players have places, or may be about to ask for one. Vacancies is how many more would get one.
	Players, Vacancies int
	// Arrivals counts the connections that the game has heard of.
	Arrivals int
	// IsEmpty says that nobody is connected, and no place is kept.
	IsEmpty bool
}

// A Landlord is the link of one match on such a server.
type Landlord interface {
	// Report is called in each frame. It returns when the server will end the match, or the zero time.
	Report(Occupancy) time.Time
}
