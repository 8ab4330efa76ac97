//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/skillhold/skillhold/internal/point/sandbox/shim"
)

// Start starts a confined process. If it returns an error, the program has not
// run or has been killed, and nothing is left behind. The whole process tree
// ends when ctx does, when its first process does, or when the host dies.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	return (&Process{tier: spec.Tier, ceilings: ceilingsFor(spec.Resources)}).start(ctx, spec)
}

func (p *Process) start(ctx context.Context, spec Spec) (*Process, error) {
	if err := errors.Join(ctx.Err(), spec.validate()); err != nil {
		return nil, err
	}
	plan, err := p.prepare(&spec)
	if err == nil {
		err = p.launch(ctx, &spec, plan)
	}
	if err != nil {
		p.input.close()
		p.closeRequests()
		for _, listener := range p.Listeners {
			_ = listener.Close()
		}
		return nil, errors.Join(err, p.folders.remove())
	}
	if spec.Shared == nil {
		p.folders.salvage = spec.Salvage
	}
	p.input.feed()
	p.stopLooking = p.watchCeilings(plan.Private)
	return p, nil
}

func (p *Process) prepare(spec *Spec) (*shim.Plan, error) {
	abi, err := landlockABI()
	if err == nil {
		err = spec.Tier.checkABI(abi)
	}
	if err != nil {
		return nil, err
	}
	if err := spec.locate(); err != nil {
		return nil, err
	}
	p.folders.gate = spec.Gate
	for _, path := range spec.Paths {
		if path.Access&Write != 0 && !path.Optional && !isDevice(path.Path) {
			if err := p.folders.provide(path.Path, path.Access&File != 0); err != nil {
				return nil, err
			}
		}
	}
	private := shim.PrivateRoot
	if spec.Shared != nil {
		private, p.madePaths = spec.Shared.private(), len(p.folders.made) > 0
	} else if spec.Tier == Landlock {
		if err := p.folders.makePrivate(spec.TempRoot); err != nil {
			return nil, err
		}
		private = p.folders.private
	}
	if spec.Tier == Landlock {
		if err := furnishHome(private, spec); err != nil {
			return nil, err
		}
	}
	plan := newPlan(spec, abi, private, usesTerminal(spec))
	if spec.Shared != nil {
		if err := p.planShared(spec, plan); err != nil {
			return nil, err
		}
	}
	spec.Watch = oneAtATime(spec.Watch)
	v := newView(spec.Tier, plan, spec.gatedPaths())
	files := &supervisor{view: v, turns: &p.listener.turns, gate: spec.Gate, report: spec.Watch, hides: spec.Hides, terminal: plan.Terminal, maxSize: spec.Resources.FileSize}
	if spec.Tier == Landlock && spec.Hides {
		files.madeUp = accountFiles(Landlock, plan)
		for _, name := range spec.Blank {
			files.madeUp = append(files.madeUp, shim.OwnFile{Path: name})
		}
	}
	if err := p.serveSockets(spec, plan, files); err != nil {
		return nil, err
	}
	p.listener.handlers = slices.Concat(p.listener.handlers, files.handlers(), []handler{childSignalHandler(), p.listener.affinityHandler()})
	p.listener.view, p.listener.watcher = v, newWatcher(spec, v)
	return plan, p.listener.plan(plan, denialsOf(spec.Tier, abi, plan.Terminal))
}

// locate settles what of a spec depends on the disk as it is now.
func (s *Spec) locate() (err error) {
	// The host may be in a folder that it could not look up, so that one is never resolved.
	if s.Dir != "" {
		s.Dir, _, err = Resolve(s.Dir)
	} else if s.Tier == Namespaces {
		s.Dir, err = unix.Getwd()
	}
	if err != nil {
		return fmt.Errorf("working directory: %w", err)
	}
	s.Paths = slices.DeleteFunc(slices.Clone(s.Paths), becameFolder)
	return nil
}

func (p *Process) launch(ctx context.Context, spec *Spec, plan *shim.Plan) error {
	p.terminal = foregroundTerminal(spec)
	relayStreams(spec, plan.ABI)
	stdin, err := p.input.open(spec.Stdin)
	if err != nil {
		return err
	}
	var theirs *os.File
	if p.control, theirs, err = controlPair(); err != nil {
		return fmt.Errorf("create the control socket: %w", err)
	}
	err = p.spawn(spec, plan, stdin, theirs)
	_, _ = theirs.Close(), p.theirs.Close()
	if err != nil {
		_ = p.control.Close()
		return err
	}
	p.unwatch = context.AfterFunc(ctx, p.kill)
	if err := p.handshake(plan); err != nil {
		p.kill()
		ended := p.reap()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if failure, ok := errors.AsType[*shim.Failure](err); ok {
			return explainFailure(failure)
		}
		return fmt.Errorf("the sandbox ended before it started the program: %w", errors.Join(err, ended))
	}
	return nil
}

func (p *Process) spawn(spec *Spec, plan *shim.Plan, stdin io.Reader, control *os.File) (err error) {
	if plan.Shared && spec.Tier == Namespaces {
		p.kept, err = p.shared.startInit(spec, p.theirs, control)
		return err
	}
	p.stage = stageCommand(spec.Tier, plan.Terminal)
	if plan.Discards {
		// overlayfs needs these of whoever mounts it, for its own folders and to copy a file as it is.
		attr := p.stage.SysProcAttr
		attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN)
	}
	p.stage.Stdin, p.stage.Stdout, p.stage.Stderr = stdin, spec.Stdout, spec.Stderr
	p.stage.ExtraFiles = []*os.File{control}
	if err := p.stage.Start(); err != nil {
		return explainSpawn(spec.Tier, err)
	}
	return nil
}

func stageCommand(tier Tier, terminal bool) *exec.Cmd {
	stage, attr := shim.StageGuard, &syscall.SysProcAttr{}
	if tier == Namespaces {
		stage, attr = shim.StageInit, shim.InitAttributes(namespaces)
	}
	attr.Setsid = !terminal
	return &exec.Cmd{Path: shim.Self, Args: stage.Args(), Env: stage.Env(), SysProcAttr: attr}
}

// handshake sends the plan, takes the descriptors that the stage hands over, and returns once the program runs.
func (p *Process) handshake(plan *shim.Plan) error {
	_, sendErr := p.control.Write(shim.Frame(plan.Encode()))
	for {
		report, fds, err := readReport(p.control, max(1, len(plan.Ports)))
		switch {
		case err != nil:
			return errors.Join(sendErr, err)
		case report.Event == shim.Failed:
			return &report.Failure
		case report.Event == shim.Started:
			return nil
		case report.Event == shim.Rooted:
			err = p.folders.takeRoot(fds)
		case report.Event == shim.Filtered:
			err = p.listener.hear(report, fds)
		default:
			err = p.takeListeners(fds, len(plan.Ports))
		}
		if err != nil {
			return err
		}
	}
}

// takeListeners takes the sockets of the spec's ports, and lets the stage go on.
func (p *Process) takeListeners(fds []int, want int) (err error) {
	for _, fd := range fds {
		file := os.NewFile(uintptr(fd), "listener")
		listener, listenErr := net.FileListener(file)
		if listenErr == nil {
			p.Listeners = append(p.Listeners, listener)
		}
		err = errors.Join(err, listenErr, file.Close())
	}
	if len(p.Listeners) != want {
		return errors.Join(errors.New("a listener did not reach the host"), err)
	}
	_, _ = p.control.Write([]byte{0}) // a stage that has gone says why in its next report
	return nil
}
