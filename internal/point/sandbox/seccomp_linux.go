//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data. Both architectures are little-endian.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArgs = 16
)

// assembleFilter returns the tier's seccomp program. With sharedGroup, the
// process is in the host's process group and Landlock cannot scope its signals.
func assembleFilter(tier Tier, sharedGroup bool) (string, error) {
	raw, err := bpf.Assemble(compile(denialsOf(tier, sharedGroup)))
	if err != nil {
		return "", fmt.Errorf("assemble the seccomp filter: %w", err)
	}
	code := make([]byte, 0, len(raw)*unix.SizeofSockFilter)
	for _, instruction := range raw {
		code = binary.LittleEndian.AppendUint16(code, instruction.Op)
		code = binary.LittleEndian.AppendUint32(append(code, instruction.Jt, instruction.Jf), instruction.K)
	}
	return string(code), nil
}

func denialsOf(tier Tier, sharedGroup bool) []denial {
	denials := commonDenials()
	if sharedGroup {
		denials = append(denials, deny(unix.SYS_KILL, isOneOf(0, 0)))
	}
	if tier == Namespaces {
		return append(denials, namespaceDenials()...)
	}
	return append(denials, landlockDenials()...)
}

// compile tries the denials in order, and allows a call that none of them matches.
// The go-seccomp-bpf library cannot compare an argument under a mask, so a high bit
// that the kernel ignores would get a request past its tests for equality.
func compile(denials []denial) []bpf.Instruction {
	program := []bpf.Instruction{
		// Another architecture's calls have other numbers, and would pass every test below.
		load(offsetArch),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: nativeArch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		load(offsetCall),
		bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: lastReviewedCall, SkipFalse: 1}, // x32 too
		fail(unix.ENOSYS),
	}
	for _, d := range denials {
		body := d.compile()
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: d.call, SkipFalse: uint8(len(body))})
		program = append(program, body...)
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// compile returns code that fails the call, or ends with the call's number loaded again.
func (d denial) compile() []bpf.Instruction {
	body := []bpf.Instruction{fail(d.errno)}
	if len(d.when) == 0 {
		return body
	}
	for _, c := range d.when {
		body = append(c.compile(len(body)), body...)
	}
	return append(body, load(offsetCall))
}

// compile returns code that skips the next rest instructions unless the condition holds.
func (c condition) compile(rest int) []bpf.Instruction {
	code := []bpf.Instruction{load(offsetArgs + 8*c.arg), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask}}
	for i, value := range c.values {
		later := len(c.values) - 1 - i
		jump := bpf.JumpIf{Cond: bpf.JumpEqual, Val: value}
		switch {
		case !c.among:
			jump.SkipTrue = uint8(later + rest)
		case later > 0:
			jump.SkipTrue = uint8(later)
		default:
			jump.SkipFalse = uint8(rest)
		}
		code = append(code, jump)
	}
	return code
}

func load(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

func fail(errno unix.Errno) bpf.Instruction {
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}
