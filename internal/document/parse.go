package document

// Parse reads one document. The name picks the format.
func Parse(name string, data []byte) (root *Node, repairs []Problem, err *Problem) {
	return nil, nil, &Problem{Line: 1, Column: 1, Message: "not implemented"}
}
