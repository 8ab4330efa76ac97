package document

// SourceText returns the start of a file with the lines and columns that
// positions count. It is empty for a file that is not text.
func SourceText(head []byte) string {
	data, _ := toUTF8(head)
	return unixLines(string(data))
}
