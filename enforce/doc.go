// Package enforce decides whether a host can hold a skill to what it declares.
//
// [Host.Load] resolves each declared selector with host logic, looks each
// capability up in the host's registry of enforcement points, and applies the
// host's policy. It returns a [Grant], or one error for each refusal: an
// [*UnverifiableCapabilityError] where the host cannot enforce a capability, a
// [*ForbiddenError] where it could but will not grant it.
//
// The package decides, and enforces nothing. The points in the registry do that:
// the host's own, which ask [Grant.Allows] at each use, or those that package
// runner ships. A point that a host merely lists is taken at its word.
//
// Zero values deny. A Host and a Grant are immutable, own no descriptors, and
// are safe for concurrent use. The package never reads the process's
// environment, home or working directory, and never uses the network.
package enforce
