// Package bench times skillhold beside its peers and baselines. It is a module
// of its own, so that the peers stay out of the library's go.mod.
package bench
