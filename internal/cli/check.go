package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skillhold/skillhold/internal/report"
	"github.com/skillhold/skillhold/internal/survey"
)

type checkFlags struct {
	hostFlags
	format  string
	verbose bool
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Check every skill in some folders against a host",
		Long: `Check finds every skill in or below each PATH (default "."), and says which of them
the host would load. One bad file never stops the rest.

Exit status: 0 if nothing is rejected or invalid, 1 if something is, 2 for bad usage
or a bad profile, 3 if a path cannot be read or no skill is found.`,
		Example: `  skillhold check skills/
  skillhold check --host production.yaml --format json .
  skillhold check --live --verbose skills/pdf`,
		RunE: flags.run,
	}
	flags.register(command)
	command.Flags().StringVar(&flags.format, "format", "text", "text or json")
	command.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "in text, also list each skill's capabilities")
	return command
}

func (f *checkFlags) run(command *cobra.Command, paths []string) error {
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	write, err := f.writer(stdout)
	if err != nil {
		return err
	}
	loader, err := f.loader(command.Context())
	if err != nil {
		return err
	}

	search := survey.Search{Paths: paths, FindingsOnly: f.format != "json" && !f.verbose}
	counter := newProgress(stderr)
	if isTerminal(stderr) {
		search.Progress = counter.update
	}
	r, err := loader.Check(command.Context(), search)
	counter.erase()
	if err == nil {
		err = write(stdout, r)
	}
	if err != nil {
		return exit(exitUnreadable, err)
	}
	for _, problem := range r.Problems {
		printMessage(stderr, problem.Message)
	}
	return exit(checkStatus(r), nil)
}

func (f *checkFlags) writer(stdout io.Writer) (func(io.Writer, *report.Report) error, error) {
	switch f.format {
	case "text":
		return report.Text{Colour: wantsColour(stdout), Verbose: f.verbose}.Write, nil
	case "json":
		return report.WriteJSON, nil
	}
	return nil, fmt.Errorf("there is no format %q: use text or json", f.format)
}

func checkStatus(r *report.Report) int {
	switch {
	case len(r.Problems) > 0:
		return exitUnreadable
	case r.Summary.Rejected+r.Summary.Invalid > 0:
		return exitRefused
	}
	return exitOK
}
