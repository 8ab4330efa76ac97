// Package grantgate gives the rules by which a gate holds one grant.
package grantgate

import (
	"path/filepath"
	"runtime"
	"sync"
	"weak"

	"github.com/skillhold/skillhold/enforce"
	"github.com/skillhold/skillhold/internal/base/kinds"
	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/point/gate"
)

// Rules returns those of a live grant. For a process, add to Readable what it reads besides.
func Rules(grant *enforce.Grant) gate.Rules {
	var rules gate.Rules
	for _, c := range grant.Capabilities() {
		for _, resource := range c.Resources {
			switch {
			case c.Status != enforce.Granted:
			case c.Kind == kinds.Write:
				rules.Trees = append(rules.Trees, resource.String())
			case c.Kind == kinds.Read:
				rules.Readable = append(rules.Readable, resource.String())
			}
		}
	}
	var hidden, secrets, readOnly, heldBack [][]string
	for _, skill := range grant.Skills() {
		hidden, secrets = append(hidden, skill.Hidden), append(secrets, skill.Secrets)
		readOnly, heldBack = append(readOnly, skill.ReadOnly), append(heldBack, skill.HeldBack)
		rules.Project = skill.Project
		for _, file := range skill.Protected {
			if absolute, err := filepath.Abs(file); err == nil { // a profile has the name by which the host opened it
				rules.Fixed = append(rules.Fixed, filepath.ToSlash(absolute))
			}
		}
		if skill.Dir != "" {
			rules.SkillFolders = append(rules.SkillFolders, filepath.ToSlash(skill.Dir))
		}
	}
	rules.Hidden, rules.Secrets = mask.New(hidden...), mask.New(secrets...)
	rules.ReadOnly, rules.Protected = mask.New(readOnly...), mask.New(heldBack...)
	rules.Seen = memoryOf(grant, rules.NewMemory())
	return rules
}

// memories has a *mask.Memory for each grant that is still in use, since each call of a conversation has a gate of its own.
var memories sync.Map

// memoryOf takes the one to start with.
func memoryOf(grant *enforce.Grant, first *mask.Memory) *mask.Memory {
	if grant == nil {
		return nil
	}
	key := weak.Make(grant)
	memory, isKnown := memories.LoadOrStore(key, first)
	if !isKnown {
		runtime.AddCleanup(grant, func(key weak.Pointer[enforce.Grant]) { memories.Delete(key) }, key)
	}
	return memory.(*mask.Memory)
}
