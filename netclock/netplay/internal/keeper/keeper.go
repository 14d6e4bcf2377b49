// Package keeper keeps a seat's secret on the player's machine, so that a new process can show it.
// Each game that is running at once gets another, so that two windows stay two players.
package keeper

import (
	"crypto/sha256"
	"encoding/hex"
)

// nameOf returns what a game's secrets are kept under. Its own name may have any character.
func nameOf(game string) string {
	sum := sha256.Sum256([]byte(game))
	return "seats-" + hex.EncodeToString(sum[:8])
}
