package gate

import (
	"errors"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/skillhold/skillhold/internal/base/mask"
	"github.com/skillhold/skillhold/internal/base/pathname"
)

// secretLinks are the project's links that have a secret's name, such as app/.env. What
// they lead to is a secret under its own name too. They are found at the first read that could matter.
type secretLinks struct {
	mu      sync.Mutex
	aliases []alias
	// ends has, for each of those links and each that they lead through, the places at their ends.
	ends map[string][]string
	// matches has all that has a secret's name in the project.
	matches []mask.Match
	expires time.Time
}

// secretNameOf returns the name by which a file is a secret, or "".
func (g *Gate) secretNameOf(name string) string {
	inside := g.viewOf(pathname.Parent(name)).secrets
	if inside.Judge(path.Base(name), false).Pattern != "" {
		return name
	}
	if !inside.MayCover() {
		return ""
	}
	for _, a := range g.findSecretLinks() {
		if !pathname.Within(name, a.folder) {
			continue
		}
		other := a.name + name[len(a.folder):]
		if _, isSecret := g.rules.Secrets.Covers(other, false); isSecret {
			return other
		}
	}
	return ""
}

// IsLinkedSecret reports whether a file has a secret's name only by way of a link.
func (g *Gate) IsLinkedSecret(name string) bool {
	by := g.secretNameOf(name)
	return by != "" && by != name
}

func (g *Gate) knowsSecretLinks() bool {
	g.secretLinks.mu.Lock()
	defer g.secretLinks.mu.Unlock()
	return g.rules.Project == "" || time.Now().Before(g.secretLinks.expires)
}

func (g *Gate) findSecretLinks() []alias {
	links, began := &g.secretLinks, time.Now()
	links.mu.Lock()
	defer links.mu.Unlock()
	if g.rules.Project == "" || began.Before(links.expires) {
		return links.aliases
	}
	// What was found stays hidden, whatever becomes of its link.
	known := map[alias]bool{}
	for _, a := range links.aliases {
		known[a] = true
	}
	links.ends = map[string][]string{}
	links.matches, _ = g.rules.Seen.Find(g.rules.Project, g.rules.Secrets) // a project that is out of reach has no links to follow
	for _, match := range links.matches {
		if match.Type != fs.ModeSymlink {
			continue
		}
		end, turns, err := pathname.Follow(match.Path)
		if err != nil || pathname.Within(g.rules.Project, end) {
			continue
		}
		if a := (alias{end, match.Path}); !known[a] {
			links.aliases = append(links.aliases, a)
		}
		for _, link := range pathname.Links(turns) {
			links.ends[link] = append(links.ends[link], end)
		}
	}
	links.expires = expiryOf(began)
	return links.aliases
}

func (s *secretLinks) endsOf(link string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ends[link]
}

// checkUncovering denies the loss of a link without which the next command would take a secret for a plain file.
func (g *Gate) checkUncovering(link string) error {
	g.findSecretLinks()
	for _, end := range g.secretLinks.endsOf(link) {
		if secret := g.linkedSecretIn(end); secret != "" {
			return deny(link, "only this link shows that "+secret+" holds secrets; an exception in the profile's hide would open both")
		}
	}
	return g.checkPinnedLink(link)
}

// linkedSecretIn returns a file at or below a place that only a link's name hides, or "".
func (g *Gate) linkedSecretIn(place string) (secret string) {
	if pathname.IsFolder(place) {
		entries, _ := list(place) // nor can the skill list it
		for _, e := range entries {
			if e.Type() != fs.ModeSymlink && secret == "" {
				secret = g.linkedSecretIn(pathname.Child(place, e.Name()))
			}
		}
		return secret
	}
	if !g.IsLinkedSecret(place) {
		return ""
	}
	_ = reach(place, func(e *entry) error { // a link that leads nowhere hides nothing
		if g.hasTokens(e) {
			secret = place
		}
		return nil
	})
	return secret
}

// Doubtful lists the files and folders, at or below a link-free root, in which something may be hidden.
// It shares the walk that finds the secrets' links, and opens no file.
func (g *Gate) Doubtful(root string) (places []string, err error) {
	note := func(matches []mask.Match, failure error) {
		err = errors.Join(err, failure)
		for _, match := range matches {
			switch {
			case match.OnTheWay:
			case pathname.Within(match.Path, root):
				places = append(places, match.Path)
			case pathname.Within(root, match.Path):
				places = append(places, root)
			}
		}
	}
	note(mask.Find(root, g.rules.Hidden))
	for _, a := range g.findSecretLinks() {
		note(mask.FindAs(a.folder, a.name, g.rules.Secrets))
	}
	if g.rules.Project == "" || !pathname.Within(root, g.rules.Project) {
		note(mask.Find(root, g.rules.Secrets))
		return places, err
	}
	g.secretLinks.mu.Lock()
	defer g.secretLinks.mu.Unlock()
	note(g.secretLinks.matches, nil)
	return places, err
}
