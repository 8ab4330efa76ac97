package serve

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/kernel"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/gateway"
)

// TaskStatTool is the gateway's own tool, which kernel:introspect reaches.
const TaskStatTool = "task_stat"

// addGateway starts the servers that the grant reaches, and no others.
func (s *Session) addGateway(ctx context.Context, servers []toolServer, task *kernel.Task) error {
	needed := slices.DeleteFunc(slices.Clone(servers), func(server toolServer) bool { return !s.reaches(server) })
	if len(needed) == 0 && !s.Grant.Allows(kinds.Introspect, "") {
		return nil
	}
	tools, err := s.startServers(ctx, needed)
	if err != nil {
		return err
	}
	handler := gateway.New(gateway.Config{
		Tools: append(tools, taskStat(task)),
		Check: func(tool string) (string, error) { return s.checkTool(servers, tool) },
		Log:   s.log,
	})
	s.Env = append(s.Env, GatewayVariable+"=http://"+s.listen(handler)+"/mcp")
	return nil
}

func (s *Session) reaches(server toolServer) bool {
	return slices.ContainsFunc(server.reserved, s.holds) ||
		slices.ContainsFunc(s.granted(kinds.Tool), func(c enforce.Capability) bool { return server.offersAny(c.Resources) })
}

func (s *Session) holds(tool reservedTool) bool {
	return s.Grant.Allows(tool.capability.Kind, tool.capability.Selector)
}

func (s *Session) startServers(ctx context.Context, servers []toolServer) ([]gateway.Tool, error) {
	tools, stops := make([][]gateway.Tool, len(servers)), make([]func(), len(servers))
	group, ctx := errgroup.WithContext(ctx)
	for i, server := range servers {
		group.Go(func() (err error) {
			if tools[i], stops[i], err = server.start(ctx); err != nil {
				return err
			}
			return server.checkReserved(tools[i])
		})
	}
	err := group.Wait()
	s.running = slices.DeleteFunc(stops, func(stop func()) bool { return stop == nil })
	return slices.Concat(tools...), err
}

// checkReserved catches a misspelt or renamed tool, which tool:call could otherwise reach under its real name.
func (t toolServer) checkReserved(offered []gateway.Tool) error {
	for _, want := range t.reserved {
		if !slices.ContainsFunc(offered, func(tool gateway.Tool) bool { return tool.Name() == want.name }) {
			return fmt.Errorf("server %q does not offer %s, which the profile lists for %s: correct its grants", t.name, want.name, want.capability)
		}
	}
	return nil
}

// checkTool names the capability that reaches a tool, and asks the grant for it.
func (s *Session) checkTool(servers []toolServer, name string) (capability string, err error) {
	if name == TaskStatTool {
		return kinds.Introspect, s.Grant.Check(kinds.Introspect, "")
	}
	for _, server := range servers {
		for _, tool := range server.reserved {
			if tool.name != name {
				continue
			}
			denial := s.Grant.Check(tool.capability.Kind, tool.capability.Selector)
			if denial == nil {
				return tool.capability.String(), nil
			}
			capability, err = cmp.Or(capability, tool.capability.String()), cmp.Or(err, denial)
		}
	}
	if err != nil {
		return capability, err
	}
	return kinds.Tool + ":" + name, s.Grant.Check(kinds.Tool, name)
}

type taskTable struct {
	Tasks []taskRow `json:"tasks"`
}

type taskRow struct {
	Slot     int    `json:"slot"`
	Name     string `json:"name"`
	State    string `json:"state"`
	Restarts int64  `json:"restarts"`
}

// taskStat reads the task table as the command's own task, so the kernel's gate decides as well.
func taskStat(task *kernel.Task) gateway.Tool {
	const description = "List the skills that this host has started, with each one's state and restart count."
	return gateway.Local(TaskStatTool, description, func(context.Context) (table taskTable, err error) {
		stats, err := task.Tasks()
		for _, stat := range stats {
			table.Tasks = append(table.Tasks, taskRow{stat.Slot, stat.Name, stat.State.String(), stat.Restarts})
		}
		return table, err
	})
}
