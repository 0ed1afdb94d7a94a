package streaming

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// guardScript kills a process group when its input ends. Only this process holds
// the other end, so a command dies with its task even if that gets SIGKILL.
const guardScript = `read group || exit; read _; kill -s KILL -- "-$group"`

// process is a running command, which leads a process group of its own.
type process struct {
	cmd, guard *exec.Cmd
	// Our ends of the pipes never block. exit reads as ended once cmd is reaped.
	stdin, stdout, stderr, exit pipeEnd
	// stdinCopy is the command's own end, kept to see how much it has not read.
	stdinCopy pipeEnd
	lifeline  *os.File
	reaped    chan struct{}
}

// pipeEnd has the descriptor -1 once closed, which poll passes over.
type pipeEnd struct {
	file *os.File
	fd   int
}

func (e *pipeEnd) close() {
	e.file.Close()
	e.fd = -1
}

func (e *pipeEnd) closed() bool { return e.fd < 0 }

// waiting is the number of bytes that could be read now.
func (e *pipeEnd) waiting() int {
	n, _ := unix.IoctlGetInt(e.fd, bytesWaitingRequest) // it fails only if closed
	return n
}

func startProcess(words []string, dir string, env []string) (_ *process, err error) {
	p := &process{reaped: make(chan struct{})}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	var stdout, stderr, exit pipeEnd
	defer stdout.close()
	defer stderr.close()
	for _, pipe := range []struct{ read, write, ours *pipeEnd }{
		{&p.stdinCopy, &p.stdin, &p.stdin},
		{&p.stdout, &stdout, &p.stdout},
		{&p.stderr, &stderr, &p.stderr},
		{&p.exit, &exit, &p.exit},
	} {
		if pipe.read.file, pipe.write.file, err = os.Pipe(); err != nil {
			return nil, err
		}
		pipe.read.fd, pipe.write.fd = int(pipe.read.file.Fd()), int(pipe.write.file.Fd())
		if err := unix.SetNonblock(pipe.ours.fd, true); err != nil {
			return nil, err
		}
	}
	enlargePipe(p.stdin.fd)
	enlargePipe(p.stdout.fd)

	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, env, &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdinCopy.file, stdout.file, stderr.file
	if err = p.startGuard(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		exit.close()
		return nil, err
	}
	p.cmd = cmd
	go func() {
		_ = cmd.Wait() // ProcessState tells all that is needed
		close(p.reaped)
		exit.close()
	}()
	_, err = fmt.Fprintln(p.lifeline, cmd.Process.Pid)
	return p, err
}

func (p *process) startGuard() error {
	input, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	guard := exec.Command(shell, "-c", guardScript)
	guard.Stdin, guard.SysProcAttr, p.lifeline = input, &syscall.SysProcAttr{Setpgid: true}, lifeline
	if err := guard.Start(); err != nil {
		return err
	}
	p.guard = guard
	return nil
}

// kill may be called from any goroutine.
func (p *process) kill() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // it fails if the group is empty
	_ = p.cmd.Process.Kill()                              // the command may have left its group
}

// state waits for the command to end.
func (p *process) state() *os.ProcessState {
	<-p.reaped
	return p.cmd.ProcessState
}

func (p *process) close() {
	if p.cmd != nil {
		p.kill()
		<-p.reaped
	}
	if p.guard != nil {
		_ = p.guard.Process.Kill()
		_ = p.guard.Wait()
	}
	p.lifeline.Close()
	for _, end := range []*pipeEnd{&p.stdin, &p.stdinCopy, &p.stdout, &p.stderr, &p.exit} {
		end.close()
	}
}
