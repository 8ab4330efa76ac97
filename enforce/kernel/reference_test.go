package kernel_test

import "slices"

// The reference model shares no code with the kernel, and is built another
// way. It has no generations: revoking walks every table and marks the copies.
// It keeps every task that ever ran, and recomputes each total when asked.
// Results are the specification's numbers.

const (
	refTasks, refFrames, refLimit = 5, 6, 10000

	refRead, refWrite, refSend, refRecv, refGrant = 1, 2, 4, 8, 16
	refLog, refSpawn, refIntrospect               = 1, 2, 5
	refBlocks                                     = -100
)

type refCap struct {
	resource, rights int
	stale            bool
}

type refTask struct {
	name     string
	row      int
	word     int
	parent   *refTask
	dead     bool
	replaced bool // a later task of the same name has counted it as a restart
	caps     map[int]*refCap
	memory   int64
	queue    []string
}

type reference struct {
	rows  [refTasks]*refTask
	all   []*refTask
	ticks int64
}

func newReference() *reference {
	r := &reference{}
	r.create(&refTask{name: "supervisor"}, []refCap{{1, 18, false}, {2, 18, false}, {3, 17, false}, {4, 18, false}, {5, 17, false}})
	return r
}

func (r *reference) create(t *refTask, caps []refCap) {
	t.caps = map[int]*refCap{0: {resource: 100 + t.row, rights: refSend | refRecv | refGrant}}
	for i, c := range caps {
		t.caps[i+1] = &c
	}
	if i := slices.IndexFunc(r.all, func(o *refTask) bool { return o.name == t.name && o.dead && !o.replaced }); i >= 0 {
		r.all[i].replaced = true
	}
	r.rows[t.row], r.all = t, append(r.all, t)
}

func (r *reference) restarts(name string) (n int64) {
	for _, t := range r.all {
		if t.name == name && t.replaced {
			n++
		}
	}
	return n
}

func (r *reference) invalidate(resource int) {
	for _, t := range r.all {
		for _, c := range t.caps {
			c.stale = c.stale || c.resource == resource
		}
	}
}

func (t *refTask) holds(resource, rights int) bool {
	for _, c := range t.caps {
		if c.resource == resource && !c.stale && c.rights&rights == rights {
			return true
		}
	}
	return false
}

// use checks a slot. A resource of 0 accepts any.
func (t *refTask) use(slot, resource, rights int) int64 {
	c := t.caps[slot]
	switch {
	case c == nil || resource != 0 && c.resource != resource:
		return -2
	case c.stale:
		return -6
	case rights&^c.rights&refGrant != 0:
		return -4
	case rights&^c.rights != 0:
		return -3
	}
	return 0
}

func (t *refTask) mint(word int) (caps []refCap, result int64) {
	if word > 7 {
		return nil, -1
	}
	for bit, c := range []refCap{{2, refWrite, false}, {4, refWrite, false}, {5, refRead, false}} {
		switch {
		case word>>bit&1 == 0:
		case !t.holds(c.resource, 0):
			return nil, -2
		case !t.holds(c.resource, refGrant):
			return nil, -4
		case !t.holds(c.resource, refGrant|c.rights):
			return nil, -3
		default:
			caps = append(caps, c)
		}
	}
	return caps, 0
}

func (r *reference) spawn(t *refTask, slot int, name string, word int) int64 {
	if result := t.use(slot, refSpawn, refWrite); result != 0 {
		return result
	}
	caps, result := t.mint(word)
	if result != 0 {
		return result
	}
	row := 1 + slices.IndexFunc(r.rows[1:], func(o *refTask) bool { return o == nil || o.dead })
	if name == "" || row == 0 {
		return -1
	}
	r.create(&refTask{name: name, row: row, word: word, parent: t}, caps)
	return 0
}

func (r *reference) exit(t *refTask) {
	if !t.dead {
		t.dead, t.caps, t.memory, t.queue = true, nil, 0, nil
		r.invalidate(100 + t.row)
	}
}

func (r *reference) kill(t *refTask, slot int, child *refTask) int64 {
	if result := t.use(slot, refSpawn, refWrite); result != 0 {
		return result
	}
	if child.parent != t || child.dead {
		return -1
	}
	r.exit(child)
	return 0
}

func (r *reference) restart(t *refTask, slot int, child *refTask) int64 {
	if result := t.use(slot, refSpawn, refWrite); result != 0 {
		return result
	}
	if child.parent != t || r.rows[child.row] != child {
		return -1
	}
	caps, result := t.mint(child.word)
	if result == 0 {
		r.exit(child)
		r.create(&refTask{name: child.name, row: child.row, word: child.word, parent: t}, caps)
	}
	return result
}

func (t *refTask) transfer(slot int, to *refTask, rights int) int64 {
	if result := t.use(slot, 0, rights|refGrant); result != 0 {
		return result
	}
	if rights == 0 || to.dead || len(to.caps) == 64 {
		return -1
	}
	free := 0
	for to.caps[free] != nil {
		free++
	}
	to.caps[free] = &refCap{resource: t.caps[slot].resource, rights: rights}
	return int64(free)
}

func (r *reference) revoke(t *refTask, slot int) int64 {
	if result := t.use(slot, 0, refGrant); result != 0 {
		return result
	}
	c := t.caps[slot]
	if t.row != max(c.resource-100, 0) {
		return -3
	}
	r.invalidate(c.resource)
	c.stale = false
	return 0
}

func (t *refTask) drop(slot int) int64 {
	if t.caps[slot] == nil {
		return -2
	}
	delete(t.caps, slot)
	return 0
}

func (r *reference) send(t *refTask, slot int, message string) int64 {
	if result := t.use(slot, 0, refSend); result != 0 {
		return result
	}
	owner := r.rows[t.caps[slot].resource-100]
	if len(owner.queue) == 16 {
		return refBlocks
	}
	owner.queue = append(owner.queue, message)
	return 0
}

func (r *reference) recv(t *refTask, slot int) (message string, result int64) {
	if result := t.use(slot, 0, refRecv); result != 0 {
		return "", result
	}
	owner := r.rows[t.caps[slot].resource-100]
	if len(owner.queue) == 0 {
		return "", refBlocks
	}
	message, owner.queue = owner.queue[0], owner.queue[1:]
	return message, 0
}

func (r *reference) freeFrames() int64 {
	free := int64(refFrames)
	for _, t := range r.all {
		free -= (t.memory + 4095) / 4096
	}
	return free
}

// resize tries the change, and takes it back if it breaks a bound.
func (r *reference) resize(t *refTask, n, sign int64) int64 {
	t.memory += sign * n
	if n < 0 || t.dead || t.memory < 0 || t.memory > refLimit || r.freeFrames() < 0 {
		t.memory -= sign * n
		return -1
	}
	return 0
}

// inspect answers for a machine with a core for each row, and no board facts.
// It leaves out queries 2 and 6, whose values it does not track.
func (r *reference) inspect(t *refTask, query int) int64 {
	clock := slices.Contains([]int{3, 11, 12, 16, 17}, query)
	board := slices.Contains([]int{10, 13, 14, 15, 18, 19, 20, 23}, query)
	switch {
	case query != 0 && !clock && !board && !t.holds(refIntrospect, refRead):
		return -2
	case t.dead:
		return -1
	case query == 0:
		return t.memory
	case query == 1:
		return int64(len(slices.DeleteFunc(slices.Clone(r.all), func(o *refTask) bool { return o.dead })))
	case clock || query == 7:
		return r.ticks
	case query == 4:
		return r.freeFrames()
	case query == 5:
		return refFrames
	case query == 8:
		return refTasks
	}
	return -1
}
