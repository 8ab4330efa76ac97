package kernel

import (
	"context"
	"fmt"

	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/audit"
)

const (
	pointName = "kernel"
)

// ambient lists the queries that need no capability. The gated ones are not
// listed anywhere, so a new query is gated until someone adds it here.
func (q Query) ambient() bool {
	return q == QueryOwnMemory || q.clock() || q.boardFact()
}

func (q Query) clock() bool {
	switch q {
	case QueryCycles, 11, 12, 16, 17:
		return true
	}
	return false
}

func (q Query) boardFact() bool {
	switch q {
	case 10, 13, 14, 15, 18, 19, 20, 23:
		return true
	}
	return false
}

// introspect is the one way into InspectKernel and TaskStat, raw or typed. It
// runs read only if the gate lets the caller through. Arguments are checked in
// read, so a denial says nothing about them; and the lock is held across both,
// so no read follows a revocation.
func (t *Task) introspect(call Call, q Query, read func(caller *Task) error) error {
	t = t.enter()
	gated := call != CallInspectKernel || !q.ambient()
	_, held := t.find(ResourceIntrospect, RightRead)
	var err error
	switch {
	case gated && !held:
		err = denial{}
	case t.dead:
		err = errEnded()
	default:
		err = read(t)
	}
	t.leave()
	if gated && t.k.logger != nil {
		t.report(call, q, held)
	}
	return err
}

func (t *Task) report(call Call, q Query, allowed bool) {
	event := audit.Event{Outcome: audit.Denied, Point: pointName, Capability: kinds.Introspect, Request: "TaskStat", Task: t.name, Slot: t.slot}
	if allowed {
		event.Outcome = audit.Allowed
	}
	if call == CallInspectKernel {
		event.Request = fmt.Sprintf("InspectKernel(%d)", q)
	}
	event.Record(context.Background(), t.k.logger)
}
