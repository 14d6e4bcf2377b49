package budget_test

import (
	"fmt"
	"log"
	"time"

	"github.com/ebitempo/ebitempo/netclock"
	"github.com/ebitempo/ebitempo/netclock/budget"
)

func Example() {
	account, _ := budget.New[string](nil) // one for each client

	receive := func(f budget.Frame[string]) { // from OnMessage
		if err := account.Add(f); err != nil {
			log.Print(err)
		}
	}
	tick := func(s netclock.Step) { // for OnTick
		account.Grant(s.Delta)
		account.Run(func(f budget.Frame[string]) { fmt.Println(f.Input, "for", f.Duration) })
	}

	receive(budget.Frame[string]{Number: 0, Duration: 20 * time.Millisecond, Input: "walk"})
	receive(budget.Frame[string]{Number: 1, Duration: 20 * time.Millisecond, Input: "jump"})
	tick(netclock.Step{Delta: 30 * time.Millisecond})
	fmt.Println("frame", account.PendingFrame(), "waits, with", account.Remaining(), "left")
	// Output:
	// walk for 20ms
	// frame 1 waits, with 10ms left
}
