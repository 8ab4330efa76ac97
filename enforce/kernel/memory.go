package kernel

// Alloc counts n more bytes against the task's limit. A task occupies whole
// frames of the machine's memory. Passing either bound is ErrInvalid.
func (t *Task) Alloc(n int64) error {
	t = t.enter()
	defer t.leave()
	k := t.k
	switch {
	case t.dead:
		return errEnded()
	case n < 0 || n > k.memoryLimit-t.memory:
		return ErrInvalid.because("cannot allocate %d bytes: the task's limit leaves %d", n, k.memoryLimit-t.memory)
	case framesFor(t.memory+n)-framesFor(t.memory) > k.frames-k.usedFrames:
		// How many frames are free is gated, so the message does not say.
		return ErrInvalid.because("cannot allocate %d bytes: the machine has too few free frames", n)
	}
	t.setMemory(t.memory + n)
	return nil
}

// Free gives back n bytes. More than the task has allocated is ErrInvalid.
func (t *Task) Free(n int64) error {
	t = t.enter()
	defer t.leave()
	switch {
	case t.dead:
		return errEnded()
	case n < 0 || n > t.memory:
		return ErrInvalid.because("cannot free %d bytes: the task has %d", n, t.memory)
	}
	t.setMemory(t.memory - n)
	return nil
}

func errEnded() error { return ErrInvalid.because("the calling task has ended") }

func (t *Task) setMemory(bytes int64) {
	t.k.usedFrames += framesFor(bytes) - framesFor(t.memory)
	t.memory = bytes
}

func framesFor(bytes int64) int64 {
	return bytes/frameSize + min(bytes%frameSize, 1)
}
