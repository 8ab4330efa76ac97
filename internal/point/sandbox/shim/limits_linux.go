//go:build linux && (amd64 || arm64)

package shim

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// applyLimits binds this process, and each that it starts, for good.
func applyLimits(limits []Limit) error {
	bounds, err := boundsOf(limits)
	for _, b := range bounds {
		if err := unix.Setrlimit(b.resource, &b.Rlimit); err != nil {
			return failed("set a resource limit", "", err)
		}
	}
	return err
}

// A bound is a limit as the kernel takes it, and no looser than this process's own.
type bound struct {
	unix.Rlimit
	resource int
}

func boundsOf(limits []Limit) (bounds []bound, err error) {
	for _, limit := range limits {
		var has unix.Rlimit
		if err := unix.Getrlimit(limit.Resource, &has); err != nil {
			return nil, failed("read a resource limit", "", err)
		}
		want := unix.Rlimit{Cur: min(uint64(limit.Value), has.Cur), Max: min(uint64(limit.Value), has.Max)}
		if limit.Resource == unix.RLIMIT_CPU && want.Max < has.Max {
			want.Max++ // SIGXCPU, which says why, then comes a second before SIGKILL
		}
		bounds = append(bounds, bound{want, limit.Resource})
	}
	return bounds, nil
}

// spareOwnThreads raises a limit on processes by the threads of this stage, which the kernel counts with the skill's.
func spareOwnThreads(limits []Limit) {
	status, _ := readFile("/proc/self/status") // without it the limit is only tighter
	_, rest, _ := strings.Cut(status, "\nThreads:\t")
	count, _, _ := strings.Cut(rest, "\n")
	threads, _ := strconv.Atoi(count)
	for i := range limits {
		if limits[i].Resource == unix.RLIMIT_NPROC {
			limits[i].Value += threads
		}
	}
}
