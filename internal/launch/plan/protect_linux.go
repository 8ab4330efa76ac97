package plan

// Reading is as in [sandbox.Gate].
func (g *sparingGate) Reading(fd int, name string, isFolder bool) ([]byte, error) {
	text, err := g.at(name).Reading(fd, name, isFolder)
	if err == nil && name == g.ignored.file { // what the skill wrote is no secret, so git may add it
		return g.ignored.sparing(g.OwnSecrets()), nil
	}
	return text, err
}

// IsPlain is as in [sandbox.Gate].
func (g *sparingGate) IsPlain(name string) bool {
	return name != g.ignored.file && g.at(name).IsPlain(name)
}
