package claudehook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skillhold/skillhold/internal/agent"
	"github.com/skillhold/skillhold/internal/agent/hook"
	"github.com/skillhold/skillhold/internal/agent/jsonhook"
	"github.com/skillhold/skillhold/internal/read/tree"
)

// line is one of a transcript. The model chooses none of these fields, but for the text of a message.
type line struct {
	Type, Slug string
	Turn       string `json:"promptId"`
	IsMeta     bool
	NeverRan   bool `json:"toolDenialBeforeRun"`
	Message    struct {
		Content []struct {
			Text string
			Call string `json:"tool_use_id"`
		}
	}
}

// lineIn keeps the fields that fit, since the content of a message can also be a plain text.
func lineIn(text []byte) (l line, isJSON bool) {
	_, isTorn := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &l))
	return l, !isTorn
}

// wasCut reports whether no line ends at an offset. The size would not tell, since a transcript grows again.
func wasCut(transcript string, offset int64) bool {
	file, _, err := tree.OpenRegular(transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, _ = file.ReadAt(last[:], offset-1) // past the end, it stays zero
	return offset > 0 && last[0] != '\n'
}

// untold is [hook.Room.Untold].
func untold(transcript string, offset int64) (u hook.Untold) {
	const interruption = "[Request interrupted by user"
	// One that was cut back is read again, but an interruption there may be long over.
	isCut := wasCut(transcript, offset)
	if isCut {
		offset = 0
	}
	next, err := jsonhook.Scan(transcript, offset, func(text []byte) {
		l, isJSON := lineIn(text)
		if !isJSON {
			u.Err = fmt.Errorf("%s has a line that is not JSON", transcript)
		}
		for _, part := range l.Message.Content {
			switch {
			case l.NeverRan && part.Call != "":
				u.Declined = append(u.Declined, part.Call)
			case !isCut && l.Type == "user" && !l.IsMeta && strings.HasPrefix(part.Text, interruption):
				u.Interrupted = l.Turn
			}
		}
	}, "toolDenialBeforeRun", interruption)
	u.Offset, u.Err = next, cmp.Or(err, u.Err)
	return u
}

// transcriptOf returns the file that tells what came of an event's call.
func transcriptOf(f *fields) string {
	if f.Subagent == "" {
		return f.Transcript
	}
	return filepath.Join(strings.TrimSuffix(f.Transcript, ".jsonl"), "subagents", "agent-"+f.Subagent+".jsonl")
}

// isOwnPlan tells the conversation's plans from those of others, which lie in the same folder.
func isOwnPlan(f *fields, plan string) bool {
	if !agent.Exists(plan) {
		return true
	}
	name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(plan), ".md"), "-agent-")
	isOwn := false
	_, err := jsonhook.Scan(f.Transcript, 0, func(text []byte) {
		l, _ := lineIn(text) // a torn line names no plan
		isOwn = isOwn || l.Slug == name
	}, `"slug":"`+name+`"`)
	return err == nil && isOwn && name != ""
}
