package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
)

// auditLog is the file of --audit. Without that flag it has only a logger, which discards.
type auditLog struct {
	logger *slog.Logger
	file   *os.File
	err    error // the first failed write, which slog would drop
}

func openAudit(name string) (*auditLog, error) {
	if name == "" {
		return &auditLog{logger: slog.New(slog.DiscardHandler)}, nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("--audit: %w", err)
	}
	audit := &auditLog{file: file}
	audit.logger = slog.New(slog.NewJSONHandler(audit, nil))
	return audit, nil
}

// Write is called by the handler, one line at a time.
func (a *auditLog) Write(line []byte) (int, error) {
	n, err := a.file.Write(line)
	if a.err == nil {
		a.err = err
	}
	return n, err
}

func (a *auditLog) warnIfWritable(stderr io.Writer, grant *enforce.Grant) {
	if a.file == nil {
		return
	}
	if name, err := filepath.Abs(a.file.Name()); err == nil && grant.Allows(kinds.Write, name) {
		printMessage(stderr, "warning: the skill may write the audit log "+name+"; keep it outside the skill's write grants")
	}
}

func (a *auditLog) close(stderr io.Writer) {
	if a.file == nil {
		return
	}
	if err := errors.Join(a.err, a.file.Close()); err != nil {
		printError(stderr, fmt.Errorf("the audit log is incomplete: %w", err))
	}
}
