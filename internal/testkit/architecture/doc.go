// Package architecture holds the tests that pin how the module is put together.
package architecture
