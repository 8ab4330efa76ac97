package kernel

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const supervisorSlot = 0

// Supervisor is the host's side of a kernel: it decides which task is given
// what. Policy lives here, and the kernel only checks that the supervisor
// holds what it gives away. A nil or zero Supervisor starts nothing.
type Supervisor struct {
	task     *Task
	services map[string]Privilege
}

// Boot makes a kernel with one task, named "supervisor", which holds every
// fixed resource with RightGrant. A kernel owns no goroutine or descriptor, so
// there is nothing to close.
func Boot(cfg Config) (*Supervisor, error) {
	k, err := newKernel(cfg)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(cfg.Services)) {
		if key == "" || strings.Contains(strings.TrimSuffix(key, "*"), "*") {
			return nil, ErrInvalid.because("Config.Services has the key %q: use a name, or a prefix and one final *", key)
		}
		if err := cfg.Services[key].validate(); err != nil {
			return nil, fmt.Errorf("Config.Services[%q]: %w", key, err)
		}
	}
	caps := []capability{
		{resource: ResourceLogWrite, rights: RightWrite | RightGrant},
		{resource: ResourceSpawn, rights: RightWrite | RightGrant},
		{resource: ResourceConsoleRead, rights: RightRead | RightGrant},
		{resource: ResourceConsolePush, rights: RightWrite | RightGrant},
		{resource: ResourceIntrospect, rights: RightRead | RightGrant},
	}
	task := k.admit(&Task{slot: supervisorSlot, name: "supervisor"}, caps)
	return &Supervisor{task: task, services: maps.Clone(cfg.Services)}, nil
}

// StandardServices returns a new table for Config.Services that gives
// PrivilegeIntrospect to the shell, the monitors and the test probes of
// GodspeedOS, the system whose numbers the model uses.
func StandardServices() map[string]Privilege {
	services := map[string]Privilege{}
	for _, key := range []string{"shell", "observe", "chaos", "control", "power", "ask", "ask-net", "prop-*", "stress-*"} {
		services[key] = PrivilegeIntrospect
	}
	return services
}

// Task returns the supervisor's own task, the parent of those that it starts.
func (s *Supervisor) Task() *Task {
	if s == nil {
		return nil
	}
	return s.task
}

// Start spawns one of the host's own services, with the privileges that
// Config.Services lists for its name, or none. Never pass it a name that a
// skill chose: use [Supervisor.StartSkill], which ignores the table.
func (s *Supervisor) Start(name string) (*Task, error) {
	return s.spawn(name, s.privileges(name))
}

// Tick advances the clocks by one, and gives each core to its next task.
func (s *Supervisor) Tick() {
	t := s.Task().enter()
	defer t.leave()
	t.k.tick()
}

func (s *Supervisor) privileges(name string) Privilege {
	if s == nil {
		return 0
	}
	if word, ok := s.services[name]; ok {
		return word
	}
	for end := min(len(name), maxName); end >= 0; end-- {
		if word, ok := s.services[name[:end]+"*"]; ok {
			return word
		}
	}
	return 0
}

func (s *Supervisor) spawn(name string, privileges Privilege) (*Task, error) {
	slot, err := s.Task().Find(ResourceSpawn, RightWrite)
	if err != nil {
		return nil, err
	}
	return s.task.Spawn(slot, name, privileges)
}
