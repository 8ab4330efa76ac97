//go:build !linux

package files

import "os"

// openBelowUnlistable gives up: only Linux can pass a folder without opening it.
func openBelowUnlistable(_ string, refusal error) (*os.Root, error) { return nil, refusal }

// openWithoutLinks leaves every file to the walk.
func openWithoutLinks(string) *os.File { return nil }
