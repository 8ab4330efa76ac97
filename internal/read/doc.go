// Package read is the layer in which untrusted bytes become values with positions.
// Each reader has a limit, and none decides anything. It may import base.
package read
