package active

// Sandbox returns why no command can run on this machine, or nil if one can.
func (s *Set) Sandbox() error { return s.machine.Probed.Err }
