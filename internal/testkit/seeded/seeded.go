// Package seeded runs property tests the same way each time.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check tries a property on a number of cases from a fixed seed. Giving
// -rapid.seed leaves the seed, and -rapid.checks, to the command line. Since
// rapid is set up through flags, the test must not be parallel.
func Check(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true"} {
			before := flag.Lookup(name).Value.String()
			require.NoError(t, flag.Set(name, value))
			defer func() { require.NoError(t, flag.Set(name, before)) }()
		}
	}
	rapid.Check(t, property)
}
