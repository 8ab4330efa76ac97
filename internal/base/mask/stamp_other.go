//go:build !linux

package mask

import "github.com/skillhold/skillhold/internal/base/disk"

func stampOf(string) stamp { return stamp{} }

func stampOfOpen(disk.Folder) stamp { return stamp{} }
