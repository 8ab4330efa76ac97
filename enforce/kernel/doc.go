// Package kernel is an executable model of a capability kernel in which
// introspection is not ambient. A task may read its own allocation, a clock or
// a board fact. To read another task's state, or the whole system's, it must
// hold [ResourceIntrospect] with [RightRead].
//
// A host boots a kernel, becomes its supervisor, and starts a task for each
// skill that it runs:
//
//	supervisor, err := kernel.Boot(kernel.Config{Logger: logger})
//	task, err := supervisor.StartSkill(grant)
//	defer task.Exit()
//	rows, err := task.Tasks() // ErrCapNotHeld unless the grant has kernel:introspect
//
// The methods of [Task] are the system calls. A *Task is the caller's
// identity, so a host binds it to the connection that a skill's requests
// arrive on, and never picks it by a name in a request.
//
// Every method is safe for concurrent use, and a call that fails changes
// nothing. Its error matches one [Errno] under errors.Is, unless it is that of
// a context.
//
// # What is not enforced
//
// This is a data structure in the host's process. It runs no code, and its
// memory and cores are only counted. It guards what is read through it: a
// process that can read /proc needs a sandbox as well. Tasks share a table and
// a pool of frames, so Spawn, Alloc and an endpoint's number show how full they
// are.
package kernel
