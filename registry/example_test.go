package registry_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/skillhold/skillhold/registry"
	"github.com/skillhold/skillhold/selector"
)

// A host adds a kind of its own, and a point that can hold only part of it.
func Example() {
	reg, err := new(registry.Registry).WithKind("calendar:read", selector.Name)
	if err != nil {
		log.Fatal(err)
	}
	reg, err = reg.With(registry.Point{
		Name: "calendar-gate", Boundary: registry.RPC, Holds: []string{"calendar:read"},
		Accept: func(_ context.Context, request registry.Request) error {
			if request.Selector != "team" {
				return errors.New("only the team's calendar is behind the gate")
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	fmt.Println(reg.Lookup(ctx, registry.Request{Kind: "calendar:read", Selector: "team"}).Point)
	fmt.Println(reg.Lookup(ctx, registry.Request{Kind: "calendar:read", Selector: "private"}).Declined)
	// Output:
	// calendar-gate
	// calendar-gate cannot hold it: only the team's calendar is behind the gate
}
