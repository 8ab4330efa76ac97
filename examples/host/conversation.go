package main

import (
	"context"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/files"
)

// conversation serves one model's tool calls, one at a time.
type conversation struct {
	*host
	project string
	offered map[string]skill
	leftOut []error

	// grant is that of all active skills, and files is confined to it.
	grant *enforce.Grant
	files *files.FS
}

// begin starts a conversation with no active skill: it has the profile's base alone.
func (h *host) begin(ctx context.Context, project string) (*conversation, error) {
	c := &conversation{host: h, project: project, files: new(files.FS)}
	c.offered, c.leftOut = h.list(ctx, project)
	if err := c.setActive(); err != nil {
		return nil, err
	}
	return c, nil
}

// setActive changes nothing until all that can be refused has been granted.
func (c *conversation) setActive(grants ...*enforce.Grant) error {
	grant, err := c.runner.Host().Combine(grants...)
	if err != nil {
		return err
	}
	confined, err := files.New(grant)
	if err != nil {
		return err
	}
	c.files.Close()
	c.grant, c.files = grant, confined
	return nil
}

func (c *conversation) end() error { return c.files.Close() }
