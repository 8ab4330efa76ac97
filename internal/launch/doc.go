// Package launch is the layer in which a grant becomes a running process. It is
// the only one that joins the points: [Start] gives a plan its services and its sandbox.
//
// It may import the points, the core, read and base.
package launch
