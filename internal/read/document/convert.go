package document

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// converter turns the YAML library's tree into ours, which the library leaves
// to its caller: it resolves aliases and merge keys, within the limits.
type converter struct {
	*builder
	anchors  map[*yaml.Node]anchored
	deepest  int
	repeated int // bytes of text that aliases have added
}

const maxRepeatedBytes = 4 << 20

// anchored is a converted node, and what each alias of it adds to the tree.
type anchored struct {
	node          *Node
	count, height int
}

func (c *converter) convert(from *yaml.Node) *Node {
	switch {
	case from.Kind == yaml.AliasNode:
		return c.alias(from)
	case from.Anchor == "":
		return c.value(from)
	}
	count, deepest := c.count, c.deepest
	c.deepest = c.depth
	n := c.value(from)
	if c.anchors == nil {
		c.anchors = map[*yaml.Node]anchored{}
	}
	c.anchors[from] = anchored{n, c.count - count, c.deepest - c.depth}
	c.deepest = max(c.deepest, deepest)
	return n
}

func (c *converter) alias(from *yaml.Node) *Node {
	target, finished := c.anchors[from.Alias]
	if !finished {
		n := c.node(Null, from.Line, from.Column)
		c.fail(&Problem{Line: n.Line, Column: n.Column, Limit: true,
			Message: "the alias " + Quote("*"+from.Value) + " is inside its own anchor, so it expands without end",
			Hint:    "write the value out"})
		return n
	}
	c.add(target.count, from.Line, from.Column)
	// A long scalar is cheap to share, but every reader of it pays each time.
	if c.repeated += textLength(target.node); c.repeated > maxRepeatedBytes {
		c.fail(&Problem{Line: from.Line, Column: from.Column, Limit: true,
			Message: "aliases repeat over the limit of 4 MiB of text", Hint: "move large data to another file"})
	}
	if c.deepest = max(c.deepest, c.depth+target.height); c.deepest > MaxDepth {
		c.fail(tooDeep(from.Line, from.Column))
	}
	return target.node
}

func textLength(n *Node) int {
	length := len(n.Text)
	for _, item := range n.Items {
		length += textLength(item)
	}
	for _, field := range n.Fields {
		length += textLength(field.Key) + textLength(field.Value)
	}
	return length
}

func (c *converter) value(from *yaml.Node) *Node {
	tagged := from.Style&yaml.TaggedStyle != 0
	if tagged && !isCoreTag(from.Tag) {
		c.fail(&Problem{Line: from.Line, Column: from.Column,
			Message: "the YAML tag " + Quote(from.Tag) + " is not supported", Hint: "remove it, or quote the value"})
	}
	if from.Kind == yaml.ScalarNode {
		n := c.node(Scalar, from.Line, from.Column)
		n.Text = from.Value
		if from.Style&^yaml.TaggedStyle == 0 && (!tagged || from.Tag != "!!str") {
			setBare(n)
		}
		return n
	}
	kind := Map
	if from.Kind == yaml.SequenceNode {
		kind = List
	}
	n, mark := c.open(kind, from.Line, from.Column)
	n.Flow = from.Style&yaml.FlowStyle != 0
	c.deepest = max(c.deepest, c.depth)
	merge := -1
	for i := 0; i < len(from.Content) && c.problem == nil; i++ {
		if kind == List {
			c.addItem(c.convert(from.Content[i]))
			continue
		}
		key := c.key(from.Content[i])
		if key.Bare && key.Text == "<<" {
			merge = i / 2
		}
		i++
		c.addField(key, c.convert(from.Content[i]))
	}
	if c.close(n, mark); merge >= 0 && c.problem == nil {
		c.merge(n, merge)
	}
	return n
}

func isCoreTag(tag string) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!seq", "!!map":
		return true
	}
	return false
}

// setBare marks a scalar as written without quotes, which makes some null.
func setBare(n *Node) {
	switch n.Text {
	case "", "~", "null", "Null", "NULL":
		n.Kind = Null
	default:
		n.Bare = true
	}
}

func (c *converter) key(from *yaml.Node) *Node {
	key := *c.convert(from)
	key.Line, key.Column = from.Line, from.Column // of an alias, not of its anchor
	if key.Kind == List || key.Kind == Map {
		c.fail(problemAt(&key, "a key must be text, not "+key.Describe(), "if the brackets are part of a value, quote the value"))
	}
	if key.Bare && startsWithOddSpace(key.Text) {
		c.fail(problemAt(&key, "key "+Quote(key.Text)+" starts with a space that YAML does not count as indentation", "indent with ordinary spaces"))
	}
	key.Kind = Scalar
	return &key
}

// startsWithOddSpace finds the no-break spaces of text copied from a web page,
// which would silently move a key out of its map.
func startsWithOddSpace(key string) bool {
	first, _ := utf8.DecodeRuneInString(key)
	return unicode.IsSpace(first)
}

// merge replaces n's field at an index with the fields that it brings in. The
// map's own keys win, and then the earlier source.
func (c *converter) merge(n *Node, at int) {
	sources := []*Node{n.Fields[at].Value}
	if sources[0].Kind == List {
		sources = sources[0].Items
	}
	taken := make(map[string]bool, len(n.Fields))
	for _, field := range n.Fields {
		taken[field.Key.Text] = true
	}
	var merged []Field
	for _, source := range sources {
		if source.Kind != Map {
			c.fail(problemAt(n.Fields[at].Key, "the merge key << takes a map or a list of maps, not "+source.Describe(),
				"give it the alias of a map"))
		}
		for _, field := range source.Fields {
			if !taken[field.Key.Text] {
				taken[field.Key.Text] = true
				merged = append(merged, field)
			}
		}
	}
	n.Fields = slices.Concat(n.Fields[:at], merged, n.Fields[at+1:])
}
