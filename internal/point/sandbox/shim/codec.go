package shim

import (
	"encoding/binary"
	"errors"
)

// codec encodes or decodes, so that one list of fields serves both directions.
// The standard encodings import os, which this package cannot.
type codec struct {
	data     []byte
	decoding bool
	broken   bool
}

func number[N ~int | ~uint8 | ~uintptr](c *codec, n *N) {
	if !c.decoding {
		c.data = binary.AppendUvarint(c.data, uint64(*n))
		return
	}
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.broken, *n = true, 0
		return
	}
	c.data, *n = c.data[size:], N(value)
}

// length codes the size of a text or list, which cannot exceed what is left to decode.
func (c *codec) length(n int) int {
	number(c, &n)
	if c.decoding && (n < 0 || n > len(c.data)) {
		c.broken = true
		return 0
	}
	return n
}

func (c *codec) text(s *string) {
	n := c.length(len(*s))
	if c.decoding {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func (c *codec) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	number(c, &n)
	if c.decoding {
		*b = n != 0
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	if n := c.length(len(*items)); c.decoding && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}

func (c *codec) finish() error {
	if c.broken || len(c.data) > 0 {
		return errors.New("malformed message")
	}
	return nil
}
