// Package base is the lowest layer: names, and small functions on text, paths and
// files that every other layer shares. It imports nothing else of this module.
package base
