package observe

import (
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/point/sandbox"
)

// permit notes a use, and takes back the denials that were only steps on the way to it.
func (o *Observer) permit(a sandbox.Attempt) {
	switch {
	case a.Action == sandbox.Connect:
		// The process waited for a server of its own to come up.
		o.retract(key{kinds.Connect, a.Target})
		o.forSkill.retract(a.Target)
	case a.Action == sandbox.Run:
		// The search went past another program of that name.
		o.retract(key{kinds.Exec, a.Spelled})
		o.forSkill.retract(a.Spelled)
		o.use(Use{kinds.Exec, a.Target})
	case o.cfg.Grant.Allows(kindOf(a.Action), a.Target):
		o.use(Use{kindOf(a.Action), a.Target})
	}
}

func (o *Observer) use(u Use) {
	if !o.cfg.Uses || o.used[u] || len(o.uses) == MaxKept {
		return
	}
	if o.used == nil {
		o.used = map[Use]bool{}
	}
	o.used[u], o.uses = true, append(o.uses, u)
}
