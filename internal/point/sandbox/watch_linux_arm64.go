package sandbox

// This architecture has only the newer form of each call.

func legacyPathCalls() []pathCall { return nil }

func legacyCallNames() map[uint32]string { return nil }
