// Package enforce decides whether a host can hold a skill to what it declares.
//
// # Where to start
//
// To give a model skills and tools that are held to their grants, use package
// conversation, which does all that follows. To start one confined process, use
// package runner. Use this package directly to check skills without running them,
// or where the host has enforcement of its own. That takes four calls:
//
//	cfg, err := enforce.Builtin("workspace") // or ParseProfile, or a Config of your own
//	host, err := enforce.NewHost(cfg)
//	grant, err := host.Load(ctx, m)          // m comes from manifest.Read
//	err = grant.Check("filesystem:write", "/project/out.txt")
//
// A built-in or parsed Config is only a description, which suits a check. A host
// that goes on to run the skill clears [Config.Described], or lets the runner do so.
//
// Most hosts can ignore the rest. [Host.Combine] is for several skills at once,
// [Host.Evaluate] for reports, and [Capability] and [Skill] for those who write an
// enforcement point.
//
// # Errors
//
// [Host.Load] resolves each declared selector, looks each capability up in the
// host's registry of enforcement points, and applies the host's policy. It grants
// all or nothing. These errors are part of the contract; find them with errors.As:
//
//   - [*UnverifiableCapabilityError]: the host cannot hold the skill to a capability.
//   - [*ForbiddenError]: it could, but its policy or its lock says no.
//   - [*DeniedError]: the skill has loaded, and now asks for something outside its
//     grant. The error lists what would allow it.
//
// # What it does not do
//
// The package decides, and enforces nothing. The points in the registry do that:
// the host's own, which ask [Grant.Allows] at each use, or those that packages
// runner and files ship. A point that a host merely lists is taken at its word.
//
// Zero values deny. A Host and a Grant are immutable, own no descriptors, and
// are safe for concurrent use. The package never reads the process's environment
// or home folder, and never uses the network.
package enforce
