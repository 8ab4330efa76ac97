package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/base/plain"
)

// The exit statuses. Where several apply, the highest does.
const (
	exitOK         = 0
	exitRefused    = 1 // a skill is rejected or invalid, or the answer is no
	exitUsage      = 2 // bad usage, or a bad profile
	exitUnreadable = 3 // a path cannot be read, or no skill was found
)

// exitError ends a command with a status. Any other error is bad usage.
type exitError struct {
	status int
	// cause is nil if the command has already said why.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }
func (e *exitError) Unwrap() error { return e.cause }

// exit returns the error that ends a command with a status, after printing cause
// if there is one.
func exit(status int, cause error) error {
	if status == exitOK && cause == nil {
		return nil
	}
	return &exitError{status: status, cause: cause}
}

// exitIf is like exit, but only where there is a cause.
func exitIf(status int, cause error) error {
	if cause == nil {
		return nil
	}
	return exit(status, cause)
}

func exitStatus(command *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	stderr := command.ErrOrStderr()
	if ended, ok := errors.AsType[*exitError](err); ok {
		if ended.cause != nil {
			printError(stderr, ended.cause)
		}
		return ended.status
	}
	// Cobra sets its suggestions on lines of their own.
	printMessage(stderr, strings.Join(strings.Fields(err.Error()), " "))
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	return exitUsage
}

// printError gives each line of an error, such as each of several joined ones, a
// line that starts with the command's name.
func printError(w io.Writer, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		printMessage(w, line)
	}
}

func printMessage(w io.Writer, message string) {
	fmt.Fprintf(w, "skillhold: %s\n", plain.Text(message))
}
