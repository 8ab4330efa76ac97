package kernel

import (
	"fmt"
	"math/bits"
)

// Privilege is the word in a spawn request that says which capabilities the
// child starts with. None of them has RightGrant, so it cannot pass them on.
type Privilege uint64

// The bits of the privilege word.
const (
	PrivilegeSpawn       Privilege = 1 << iota // ResourceSpawn with RightWrite
	PrivilegeConsolePush                       // ResourceConsolePush with RightWrite
	PrivilegeIntrospect                        // ResourceIntrospect with RightRead
)

func (p Privilege) validate() error {
	if unknown := p &^ (PrivilegeSpawn | PrivilegeConsolePush | PrivilegeIntrospect); unknown != 0 {
		return ErrInvalid.because("privilege bit %d is unknown: use bits 0 to 2", bits.TrailingZeros64(uint64(unknown)))
	}
	return nil
}

// mint checks a spawner's authority, and returns the capabilities that a word
// stands for. It never sees the child's name.
func (t *Task) mint(slot CapSlot, word Privilege) ([]capability, error) {
	if err := t.mayWrite(slot, ResourceSpawn); err != nil {
		return nil, err
	}
	if err := word.validate(); err != nil {
		return nil, err
	}
	var minted []capability
	for bit, c := range [...]capability{
		{resource: ResourceSpawn, rights: RightWrite},
		{resource: ResourceConsolePush, rights: RightWrite},
		{resource: ResourceIntrospect, rights: RightRead},
	} {
		if word&(1<<bit) == 0 {
			continue
		}
		if err := t.mayGrant(c); err != nil {
			return nil, fmt.Errorf("%w: privilege bit %d needs the spawner to hold %v with %v", err, bit, c.resource, c.rights|RightGrant)
		}
		c.generation = t.k.generations[c.resource]
		minted = append(minted, c)
	}
	return minted, nil
}

func (t *Task) mayGrant(c capability) error {
	holds := func(rights Rights) bool {
		_, ok := t.find(c.resource, rights)
		return ok
	}
	switch {
	case holds(c.rights | RightGrant):
		return nil
	case holds(RightGrant):
		return ErrCapInsufficientRights
	case holds(0):
		return ErrCapNotGrantable
	}
	return ErrCapNotHeld
}
