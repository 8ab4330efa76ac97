// Package observe names what a confined process is denied, with the capability that would
// grant it. It only reports: nothing here has a say in what the process can do.
//
// There are two audiences. The operator is told only of paths that the host has, which
// keeps the list short. That list shows which paths exist, so a skill or its model gets
// another, which is made without a look at the host.
package observe

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/audit"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// A Denial is one thing that a process was not allowed. The runner's Denial describes its fields.
type Denial struct {
	Point, Request, Capability string
	Grantable                  bool
	Reason                     string
}

// A Report is what was denied in some span of a sandbox's life.
type Report struct {
	// Denials are for the operator, in the order of their first attempts. Omitted counts those past [MaxListed].
	Denials []Denial
	Omitted int
	// ForSkill has the last requests that lay outside the grant, such as "read /srv/a", as plain
	// text. Whether the host has such a path makes no difference to it, so it may go to a model.
	ForSkill []string
	// Wanted is the same list, with the capability that spells each request, if any. Policy has not been asked.
	// Looked has the last mere looks in that form. Programs make many, and some give up at one.
	// InHome has the last requests for what the private home lacks, with a ~ for the home.
	Wanted, Looked, InHome []Denial
	// Uses are what was permitted, if [Config.Uses] asks. UsesOmitted counts those past [MaxKept].
	Uses        []Use
	UsesOmitted int
	// Err says why the sandbox's denials cannot be named. Those of its services still are.
	Err error
}

// A Use is what a grant would name for something that was permitted. A folder that was
// only looked at has no kind.
type Use struct{ Kind, Argument string }

// The limits of one report.
const (
	MaxListed = 50
	MaxKept   = 2000 // denials before they are listed, and uses
)

// Config sets up an [Observer].
type Config struct {
	Host  *enforce.Host
	Grant *enforce.Grant
	Log   *slog.Logger
	Home  string   // the user's real one, without links, or empty
	Path  []string // where programs are found
	Uses  bool
	// Unshown, if set, reports a folder of Path whose programs do not all come with any command.
	Unshown func(folder string) bool
	// Needless, if set, reports an attempt for something that the process has its own of.
	Needless func(sandbox.Attempt) bool
}

// An Observer watches one sandbox and its services. It is safe for concurrent use.
type Observer struct {
	cfg   Config
	skill string

	mu     sync.Mutex
	habits habits
	makers makers
	span
}

// A span holds what has come since the last report.
type span struct {
	ledger
	forSkill skillsList
	looks    skillsList
	inHome   skillsList
	used     ledger
	looked   map[string]bool
	logged   map[Denial]bool
}

// New returns an observer for processes under cfg's grant.
func New(cfg Config) *Observer {
	o := &Observer{cfg: cfg}
	var names []string
	for _, skill := range cfg.Grant.Skills() {
		names, o.habits.skillDirs = append(names, skill.Name), append(o.habits.skillDirs, skill.Dir)
	}
	o.skill = strings.Join(names, ",")
	return o
}

// See takes one attempt of the sandbox.
func (o *Observer) See(a sandbox.Attempt) {
	if a.Standing == sandbox.Permitted && a.Action != sandbox.Run && a.Action != sandbox.Connect && !o.cfg.Uses {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case a.Standing == sandbox.Permitted:
		o.permit(a)
	case o.habits.explain(a), o.cfg.Needless != nil && o.cfg.Needless(a):
	default:
		o.tellSkill(a)
		if n, ok := o.needOf(a); ok {
			o.note(n)
		}
	}
}

// Witness takes one record of the services, which they have logged themselves.
func (o *Observer) Witness(e audit.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := needOfService(e)
	switch {
	case e.Outcome == audit.Denied:
		o.note(n)
	case e.Outcome == audit.Failed && n.kind == kinds.Sign: // an older git does not pass on why
		n.key, n.hopeless, n.caveat = key{argument: n.request}, n.caveat, ""
		o.note(n)
	case e.Outcome == audit.Allowed && n.kind != "":
		o.use(n)
	}
}

// note logs a sure denial at once, since the host may not live to make a report.
func (o *Observer) note(n need) {
	isNew := o.add(n, o.foldsInto)
	if isNew && !n.tentative && !n.ofService && len(o.logged) < MaxListed {
		o.log(o.name(n))
	}
}

func (o *Observer) log(d Denial) {
	key := Denial{Capability: d.Capability}
	if d.Capability == "" {
		key = d
	}
	if o.logged[key] {
		return
	}
	if o.logged == nil {
		o.logged = map[Denial]bool{}
	}
	o.logged[key] = true
	audit.Event{Outcome: audit.Denied, Point: d.Point, Skill: o.skill, Capability: d.Capability, Request: d.Request, Reason: d.Reason}.
		Record(context.Background(), o.cfg.Log)
}

// Take returns what has come since it was last called, and forgets that.
func (o *Observer) Take() Report {
	o.mu.Lock()
	defer o.mu.Unlock()
	needs := o.settle()
	listed := needs[:min(len(needs), MaxListed)]
	report := Report{Omitted: len(needs) - len(listed) + o.overflow, ForSkill: o.forSkill.requests(), Wanted: o.forSkill.wanted(), Looked: o.looks.wanted(), InHome: o.inHome.wanted(), Uses: o.uses(), UsesOmitted: o.used.overflow}
	for _, n := range listed {
		d := o.name(n)
		report.Denials = append(report.Denials, d)
		if !n.ofService {
			o.log(d)
		}
	}
	if report.Omitted > 0 {
		o.log(omitted(report.Omitted))
	}
	o.span = span{}
	return report
}
