// Package point is the layer of the mechanisms that hold a skill. They know no
// Grant and not each other: launch tells each what to allow.
//
// It may import selector and registry, read and base. Of this layer, a mechanism may
// import audit and shipped. The core may import shipped, which is only data.
package point
