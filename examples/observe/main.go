// Observe runs one monitoring service as three skills. The skill that declares
// kernel:introspect prints a table of tasks. The others are denied, and still
// read their own allocation and the clock.
//
//	go run ./examples/observe
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/enforce/kernel"
	"github.com/skillhold/skillhold/manifest"
	"github.com/skillhold/skillhold/registry"
)

//go:embed skills
var skills embed.FS

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	supervisor, err := kernel.Boot(kernel.Config{Cores: 2})
	if err != nil {
		return err
	}
	names := []string{"observe", "worker", "observe-x"}
	tasks := make([]*kernel.Task, len(names))
	for i, name := range names {
		grant, err := load(ctx, name, kernel.Point())
		if err != nil {
			return err
		}
		if tasks[i], err = supervisor.StartSkill(grant); err != nil {
			return err
		}
		defer tasks[i].Exit()
		if err := tasks[i].Alloc(int64(i+1) * 4096); err != nil {
			return err
		}
	}
	for i, task := range tasks {
		supervisor.Tick()
		fmt.Fprintf(out, "%s:\n", names[i])
		if err := observe(out, task); err != nil {
			return err
		}
	}

	_, err = load(ctx, "observe")
	refused, ok := errors.AsType[*enforce.UnverifiableCapabilityError](err)
	if !ok {
		return errors.Join(errors.New("a host without the kernel point did not refuse observe"), err)
	}
	fmt.Fprintf(out, "observe, on a host without the kernel point:\n  refused %s: %s\n", refused.Capability, refused.Code)
	return nil
}

// load puts a skill's manifest to a host that has the given points.
func load(ctx context.Context, name string, points ...registry.Point) (*enforce.Grant, error) {
	reg, err := registry.New(points...)
	if err != nil {
		return nil, err
	}
	host, err := enforce.NewHost(enforce.Config{Registry: reg})
	if err != nil {
		return nil, err
	}
	m, err := manifest.ReadFS(skills, "skills/"+name)
	if err != nil {
		return nil, err
	}
	return host.Load(ctx, m)
}
