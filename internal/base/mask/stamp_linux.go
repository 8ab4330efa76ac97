package mask

import (
	"syscall"

	"github.com/skillhold/skillhold/internal/base/disk"
)

func stampOf(folder string) stamp {
	return stampBy(func(stat *syscall.Stat_t) error { return syscall.Lstat(folder, stat) })
}

func stampOfOpen(folder disk.Folder) stamp {
	return stampBy(func(stat *syscall.Stat_t) error { return syscall.Fstat(int(folder), stat) })
}

// stampBy takes the time of the last change, which no program can set back.
func stampBy(describe func(*syscall.Stat_t) error) stamp {
	var stat syscall.Stat_t
	if describe(&stat) != nil {
		return stamp{}
	}
	return stamp{uint64(stat.Dev), stat.Ino, stat.Ctim.Nano()} //nolint:unconvert // Dev is narrower on some processors
}
