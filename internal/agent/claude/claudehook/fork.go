package claudehook

import (
	"path/filepath"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
)

// parentOf returns the conversation that a fork copies, if that can be told. /branch has written the
// transcript by now. --fork-session has not, and names the parent only if --resume has its id.
func parentOf(site agent.Site, f *fields) string {
	type line struct {
		ForkedFrom struct {
			ID string `json:"sessionId"`
		} `json:"forkedFrom"`
	}
	if agent.Exists(f.Transcript) {
		parent, _ := jsonhook.FirstIn(f.Transcript, func(l line) string { return l.ForkedFrom.ID }) // without one, it gets the latest hold
		return parent
	}
	for _, id := range append(site.FlagValues("--resume"), site.FlagValues("-r")...) {
		if agent.Exists(filepath.Join(filepath.Dir(f.Transcript), id+".jsonl")) {
			return id
		}
	}
	return ""
}
