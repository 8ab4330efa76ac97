package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/skillhold/skillhold/enforce/kernel"
)

// observe is the service. It has its own task and nothing of the host's, and
// all three skills run it: only their manifests differ.
func observe(out io.Writer, self *kernel.Task) error {
	memory, err := self.InspectKernel(kernel.QueryOwnMemory, 0)
	if err != nil {
		return err
	}
	clock, err := self.InspectKernel(kernel.QueryCycles, 0)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "  own allocation %d bytes, clock %d\n", memory, clock)

	rows, err := self.Tasks()
	if errors.Is(err, kernel.ErrCapNotHeld) {
		fmt.Fprintf(out, "  %v\n", err)
		return nil
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  SLOT\tNAME\tCORE\tSTATE\tMEMORY\tQUEUE\tRESTARTS")
	for _, row := range rows {
		// Another task chose this name, so it is quoted.
		fmt.Fprintf(table, "  %d\t%q\t%d\t%v\t%d\t%d\t%d\n",
			row.Slot, row.Name, row.Core, row.State, row.MemoryUsed, row.QueueDepth, row.Restarts)
	}
	return table.Flush()
}
