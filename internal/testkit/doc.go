// Package testkit is the layer that only tests import. It may import anything.
package testkit
