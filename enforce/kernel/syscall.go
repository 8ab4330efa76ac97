package kernel

import "encoding/binary"

// Call is the number of a system call.
type Call uint64

// The calls that have a raw form.
const (
	CallInspectKernel Call = 13
	CallTaskStat      Call = 16
)

// TaskStatSize is the length of the record that CallTaskStat writes. Numbers
// are little-endian, and unused bytes are zero.
//
//	offset  bytes  field
//	0       1      valid
//	1       1      state
//	2       1      queue depth
//	3       1      length of the name
//	4       4      core
//	8       8      memory used
//	16      8      memory limit
//	24      8      restarts
//	32      256    name
const TaskStatSize = 288

// Syscall makes a call in its raw, three-argument form. A negative result is
// an [Errno]. Addresses are offsets into memory, which stands for the caller's
// address space and may be nil if the call takes none.
//
//	CallInspectKernel  query, arg, unused               the answer
//	CallInspectKernel  QueryGeneration, address, length the generation of that name
//	CallTaskStat       slot, address, length            0, and a record at the address
func (t *Task) Syscall(memory []byte, call Call, a0, a1, a2 uint64) int64 {
	if call != CallInspectKernel && call != CallTaskStat {
		return int64(ErrInvalid)
	}
	var result int64
	err := t.introspect(call, Query(a0), func(t *Task) (err error) {
		switch {
		case call == CallTaskStat:
			err = t.k.writeStat(a0, window(memory, a1, a2))
		case Query(a0) == QueryGeneration:
			result, err = t.k.generationOf(string(window(memory, a1, a2)))
		default:
			result, err = t.answer(Query(a0), a1)
		}
		return err
	})
	switch err {
	case nil:
		return result
	case denial{}: //nolint:errorlint // introspect returns it bare, and errors.As would allocate
		return int64(ErrCapNotHeld)
	}
	return int64(ErrInvalid)
}

// window returns a range of the caller's memory, or nil if it is out of bounds.
func window(memory []byte, address, length uint64) []byte {
	if size := uint64(len(memory)); address > size || length > size-address {
		return nil
	}
	return memory[address : address+length]
}

func (k *kernel) writeStat(slot uint64, record []byte) error {
	if slot >= uint64(len(k.tasks)) || len(record) < TaskStatSize {
		return ErrInvalid
	}
	clear(record[:TaskStatSize])
	stat := k.stat(int(slot))
	if !stat.Valid {
		return nil
	}
	record[0], record[1], record[2], record[3] = 1, byte(stat.State), byte(stat.QueueDepth), byte(len(stat.Name))
	binary.LittleEndian.PutUint32(record[4:], uint32(stat.Core))
	binary.LittleEndian.PutUint64(record[8:], uint64(stat.MemoryUsed))
	binary.LittleEndian.PutUint64(record[16:], uint64(stat.MemoryLimit))
	binary.LittleEndian.PutUint64(record[24:], uint64(stat.Restarts))
	copy(record[32:], stat.Name)
	return nil
}
