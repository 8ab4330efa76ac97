// Package review is the layer of the use cases that judge skills. They return
// values, and print nothing. It may import every layer but front.
package review
