package manifest

import (
	"strings"
	"sync"
)

// claims records where searches have started, by identity. A walk meets each
// folder below its start once, so nothing else need be remembered.
type claims struct {
	mutex sync.RWMutex
	taken map[string]claim
	// skip is the search's. A walk reaches nothing that it skips.
	skip func(path string, isFolder bool) bool
}

type claim uint8

const (
	skillTaken claim = 1 << iota // the folder's own skill, or a file that is a skill alone
	treeTaken                    // the folder and all below it
)

func (c *claims) of(id string) claim {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.taken[id]
}

// take makes a claim, and reports whether it is more than was claimed before.
func (c *claims) take(id string, want claim) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.taken == nil {
		c.taken = map[string]claim{}
	}
	had := c.taken[id]
	c.taken[id] = had | want
	return had < want
}

func (c *claims) takeFile(id string) bool  { return c.take(id, skillTaken) }
func (c *claims) takeSkill(id string) bool { return !c.covered(id) && c.take(id, skillTaken) }
func (c *claims) takeTree(id string) bool  { return !c.covered(id) && c.take(id, treeTaken) }

// covered reports whether a walk that has started reaches a folder without a link.
func (c *claims) covered(id string) bool {
	for c.of(id)&treeTaken == 0 {
		cut := strings.LastIndexByte(id[:len(id)-1], '/')
		if cut < 0 || isSkipped(id[cut+1:len(id)-1]) || c.skip != nil && c.skip(id[:len(id)-1], true) {
			return false
		}
		id = id[:cut+1]
	}
	return true
}
