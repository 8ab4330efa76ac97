package diff

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/skillhold/skillhold/internal/base/plain"
	"github.com/skillhold/skillhold/internal/front/report"
)

const jsonVersion = 1

// WriteJSON writes the result as one JSON document.
func (r *Result) WriteJSON(w io.Writer) error {
	return plain.WriteJSON(w, &struct {
		Version int `json:"version"`
		*Result
	}{jsonVersion, r})
}

// WriteText writes each difference. Like diff(1), it is silent if there is none.
func (r *Result) WriteText(w io.Writer) error {
	sections := r.sections()
	if len(sections) == 0 {
		return nil
	}
	out := bufio.NewWriter(w)
	for _, s := range sections {
		fmt.Fprintf(out, "%s: %s\n", plain.Text(s.path), plain.Text(s.headline))
		for _, line := range s.lines {
			fmt.Fprintf(out, "  %s %s\n", line.verb, plain.Text(line.code+line.text))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, r.summary())
	return out.Flush()
}

// WriteMarkdown writes a job summary or a comment.
func (r *Result) WriteMarkdown(w io.Writer) error {
	var out report.MarkdownLines
	out.Addf("## skillhold diff\n\n**%s**\n", r.summary())
	for _, problem := range r.Problems {
		out.Addf("**Not compared:** %s\n", plain.Markdown(problem.Message))
	}
	for _, s := range r.sections() {
		out.Addf("- %s: **%s**", plain.MarkdownCode(s.path), plain.Markdown(s.headline))
		for _, line := range s.lines {
			code := ""
			if line.code != "" {
				code = plain.MarkdownCode(line.code)
			}
			out.Addf("  - %s %s%s", line.verb, code, plain.Markdown(line.text))
		}
	}
	return out.Write(w)
}

func (r *Result) summary() string {
	var parts []string
	skills, profiles := r.widenings()
	if skills > 0 {
		parts = append(parts, report.Plural(skills, "skill"))
	}
	if profiles > 0 {
		parts = append(parts, report.Plural(profiles, "profile"))
	}
	switch {
	case r.Widened:
		return strings.Join(parts, " and ") + " widened"
	case len(r.Problems) > 0:
		return "the comparison is incomplete"
	}
	return "nothing widened"
}

// section is one skill or profile, in words that are not yet escaped.
type section struct {
	path, headline string
	lines          []line
}

type line struct{ verb, code, text string }

// sections puts what widened first: the profiles, and then the skills.
func (r *Result) sections() []section {
	var wider, others []section
	add := func(widened bool, s section) {
		if widened {
			wider = append(wider, s)
		} else {
			others = append(others, s)
		}
	}
	for _, p := range r.Profiles {
		add(p.Widened, p.section())
	}
	for _, skill := range r.Skills {
		add(skill.Widened, skill.section())
	}
	return append(wider, others...)
}

func headline(noun string, change Change, widened bool) string {
	switch {
	case change == Changed:
		return pick(widened, "widened", "narrowed")
	case widened:
		return fmt.Sprintf("widened: %s %s", noun, change)
	}
	return fmt.Sprintf("%s %s", noun, change)
}

func (p *Profile) section() section {
	s := section{path: p.Path, headline: headline("profile", p.Change, p.Widened)}
	for _, text := range p.Loosens {
		s.lines = append(s.lines, line{verb: "loosens:", text: text})
	}
	for _, text := range p.Tightens {
		s.lines = append(s.lines, line{verb: "tightens:", text: text})
	}
	return s
}

func (skill *Skill) section() section {
	s := section{path: skill.Path, headline: headline("skill", skill.Change, skill.Widened)}
	if skill.Change == Changed && !skill.Widened && len(skill.Loses) == 0 {
		s.headline = string(Changed)
	}
	if skill.OldPath != "" {
		s.headline += ", and moved from " + skill.OldPath
	}
	if skill.Verdict == report.Rejected {
		s.headline += " (the host rejects it)"
	}
	for _, c := range skill.Gains {
		s.lines = append(s.lines, c.line("gains"))
	}
	for _, c := range skill.Loses {
		s.lines = append(s.lines, c.line("loses"))
	}
	for _, note := range skill.Notes {
		s.lines = append(s.lines, line{verb: "note:", text: note})
	}
	return s
}

func (c Capability) line(verb string) line {
	l := line{verb: verb, code: c.Capability}
	switch resources := strings.Join(c.Resources, ", "); {
	case !c.Resolved:
		l.text = " (unresolvable, so it might mean anything)"
	case resources != "*" && !strings.HasSuffix(c.Capability, ":"+resources):
		l.text = " = " + resources
	}
	return l
}
