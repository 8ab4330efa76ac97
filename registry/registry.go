// Package registry lists the kinds of capability that a host knows, and the
// enforcement points that hold a skill to them.
//
// A point enforces a capability only if it sits below the skill's own code, can
// see the resource from there, matches exactly, and accepts it. A registry may
// list points that fall short of that, so that a refusal can say why.
package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Registry is an ordered list of points. It is immutable and safe for concurrent
// use. A nil or zero Registry knows the built-in kinds and holds nothing.
type Registry struct {
	// Derived registries share these lists, so neither is changed in place.
	points []Point
	// ownKinds is sorted by name.
	ownKinds []kindInfo
}

// New returns a registry of points. Where several could take a capability, the
// first does. To hold a kind of the host's own, add it with [Registry.WithKind],
// and then its point with [Registry.With].
func New(points ...Point) (*Registry, error) {
	return new(Registry).With(points...)
}

// With returns a registry that has these points after r's own.
func (r *Registry) With(points ...Point) (*Registry, error) {
	derived := r.derive()
	var errs []error
	for _, point := range points {
		point = point.clone()
		errs = append(errs, point.validate())
		for i, kind := range point.Holds {
			point.Holds[i] = strings.ToLower(kind)
			if _, err := r.Type(point.Holds[i]); err != nil {
				errs = append(errs, fmt.Errorf("point %q: %w: hold a bare, known kind, or add this one first", point.Name, err))
			}
		}
		derived.points = append(derived.points, point)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return derived, nil
}

// Points returns a copy of the points, in order.
func (r *Registry) Points() []Point {
	if r == nil {
		return nil
	}
	points := make([]Point, len(r.points))
	for i, point := range r.points {
		points[i] = point.clone()
	}
	return points
}

// derive returns a registry like r, whose lists are copied when they grow.
func (r *Registry) derive() *Registry {
	if r == nil {
		return &Registry{}
	}
	return &Registry{points: slices.Clip(r.points), ownKinds: slices.Clip(r.ownKinds)}
}
