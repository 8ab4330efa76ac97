package kernel

import (
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const searchTasks = 3

// scope bounds one exhaustive search. Authority and resources are searched
// apart, because the product of the two is too large for every test run.
type scope struct {
	name      string
	names     []string
	words     []Privilege
	resource  func(Resource) bool // which capabilities are moved and revoked
	rights    []Rights
	delegated int  // see world.delegated
	traffic   bool // whether tasks allocate, and send one message at a time
}

func authorityScope() scope {
	return scope{
		name:      "authority",
		names:     []string{"worker", "observe-x"},
		words:     []Privilege{0, PrivilegeIntrospect, PrivilegeSpawn, 1 << 3},
		resource:  func(r Resource) bool { return r == ResourceIntrospect },
		rights:    []Rights{RightRead, RightGrant, RightRead | RightGrant},
		delegated: 2,
	}
}

func resourceScope() scope {
	return scope{
		name:      "resources",
		names:     []string{"worker"},
		words:     []Privilege{0, PrivilegeIntrospect},
		resource:  func(r Resource) bool { return r >= firstEndpoint },
		rights:    []Rights{RightSend},
		delegated: 1,
		traffic:   true,
	}
}

// moves lists what each task may try, whether or not it will succeed. The
// supervisor stays alive and keeps its table, or most states would be dead ends.
func (sc scope) moves(w world) []move {
	var moves []move
	quiet := !slices.ContainsFunc(w.k.tasks, func(t *Task) bool { return t != nil && len(t.queue) > 0 })
	for actor, t := range w.k.tasks {
		if t == nil {
			continue
		}
		add := func(m move) {
			m.actor = actor
			moves = append(moves, m)
		}
		spawn := CapSlot(slices.IndexFunc(t.caps, func(c capability) bool { return c.resource == ResourceSpawn }))
		for _, name := range sc.names {
			for _, word := range sc.words {
				add(move{verb: "spawn", slot: spawn, name: name, word: word})
			}
		}
		for target := 1; target < searchTasks; target++ {
			add(move{verb: "kill", slot: spawn, target: target})
			add(move{verb: "restart", slot: spawn, target: target})
		}
		if actor != supervisorSlot {
			add(move{verb: "exit"})
		}
		if sc.traffic {
			add(move{verb: "alloc"})
			add(move{verb: "free"})
			add(move{verb: "recv"})
		}
		for i, c := range t.caps {
			slot := CapSlot(i)
			if !sc.resource(c.resource) {
				continue
			}
			for target := 1; target < searchTasks; target++ {
				for _, rights := range sc.rights {
					add(move{verb: "transfer", slot: slot, target: target, rights: rights})
				}
			}
			add(move{verb: "revoke", slot: slot})
			if actor != supervisorSlot && slot != EndpointSlot {
				add(move{verb: "drop", slot: slot})
			}
			if sc.traffic && quiet {
				add(move{verb: "send", slot: slot})
			}
		}
	}
	return moves
}

type search struct {
	scope      scope
	calls      calls
	invariants []invariant

	probes        []probe
	views         map[view]answer
	scratch       answer
	twin, twinOf  world // the last renamed copy, while no move has changed it
	states, edges int
}

type violation struct {
	invariant, problem string
	trace              []string
}

func (v *violation) String() string {
	return v.invariant + ": " + strings.Join(append(slices.Clone(v.trace), v.problem), "\n\t")
}

type node struct {
	world world
	from  *node
	move  move
}

func (n *node) trace() []string {
	if n.from == nil {
		return nil
	}
	return append(n.from.trace(), n.move.String())
}

// run visits states breadth first, so the first violation has a shortest trace.
func (s *search) run(t *testing.T) *violation {
	t.Helper()
	supervisor, err := Boot(Config{Tasks: searchTasks, Cores: 2, Frames: 1, MemoryLimit: 1, Board: map[Query]int64{10: 7}})
	require.NoError(t, err)
	s.probes, s.views = probes(), map[view]answer{}
	root := &node{world: world{k: supervisor.task.k}.remember()}
	if v := s.checkState(root); v != nil {
		return v
	}
	seen := map[string]bool{root.world.key(true): true}
	for queue := []*node{root}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		copied := from.world.clone()
		for _, m := range s.scope.moves(from.world) {
			// Most moves fail, and then one copy serves again.
			if !copied.equal(from.world) {
				copied = from.world.clone()
			}
			next := &node{copied, from, m}
			result := s.calls.play(next.world, m)
			if v := s.checkStep(next, result); v != nil {
				return v
			}
			if result != 0 || next.world.delegated() > s.scope.delegated {
				continue
			}
			if key := next.world.key(true); !seen[key] {
				seen[key] = true
				next.world = next.world.clone().remember()
				if v := s.checkState(next); v != nil {
					return v
				}
				queue = append(queue, next)
			}
		}
	}
	return nil
}

func (s *search) checkState(n *node) *violation {
	s.states++
	for _, inv := range s.invariants {
		if inv.state == nil {
			continue
		}
		if problem := inv.state(s, n.world); problem != "" {
			return &violation{inv.name, problem, n.trace()}
		}
	}
	return nil
}

func (s *search) checkStep(n *node, result Errno) *violation {
	s.edges++
	for _, inv := range s.invariants {
		if inv.step == nil {
			continue
		}
		if problem := inv.step(s, edge{n.from.world, n.world, n.move, result}); problem != "" {
			return &violation{inv.name, problem, n.trace()}
		}
	}
	return nil
}

func TestEveryReachableStateKeepsTheInvariants(t *testing.T) {
	authority := authorityScope()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Log("searching with one name: the race detector makes the search far slower, and it has only one goroutine")
		authority.names = []string{"observe-x"}
	}
	for _, sc := range []scope{authority, resourceScope()} {
		t.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			s := search{scope: sc, calls: realCalls(), invariants: invariants()}
			if v := s.run(t); v != nil {
				t.Fatal(v)
			}
			t.Logf("visited %d states by %d moves", s.states, s.edges)
			require.Greater(t, s.states, 500, "the search has stopped exploring")
		})
	}
}
