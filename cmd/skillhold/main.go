// Command skillhold checks whether a host can hold agent skills to what they
// declare, and runs them confined.
package main

import (
	"os"

	"github.com/skillhold/skillhold/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
