package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
)

// The test binary is also the job and a host, as its first argument says.
func TestMain(m *testing.M) {
	switch {
	case Launched():
		jobMain(os.Args[1])
	case len(os.Args) == 3 && os.Args[1] == "host":
		_, err := job("plain", io.Discard).Start().Run(context.Background(), order("linger", os.Args[2]), new(recorder))
		panic(err)
	}
	m.Run()
}

func jobMain(manner string) {
	switch manner {
	case "chatty":
		fmt.Print("1|1|unix|/elsewhere|grpc|\n", strings.Repeat("x", 100_000), "unfinished line")
	case "future":
		handshake.ProtocolVersion = 99
	case "no job":
		fmt.Println("hello, world")
		os.Exit(0)
	case "broken":
		panic("no model file")
	}
	Serve(script{})
}

// script is a job that does what an attempt's ID says.
type script struct{}

func (script) Plan(_ context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	if len(request.Inputs) == 0 {
		return nil, errors.New("there is no input")
	}
	plan := new(mrpb.Plan)
	for _, input := range request.Inputs {
		plan.Splits = append(plan.Splits, &mrpb.Split{Ranges: []*mrpb.Range{{Path: input.Path}}})
	}
	return plan, nil
}

func (script) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) *mrpb.Result {
	// A reducer's answer shows that the report before it has arrived.
	report := func() {
		umbilical.Report(&mrpb.Progress{Position: &mrpb.Position{Path: "in.txt", Offset: int64(os.Getpid())}})
		umbilical.FetchFailed(&mrpb.FetchFailure{MapAttemptIds: []string{"old"}})
		if outputs, err := umbilical.NextMapOutputs(ctx); err != nil || outputs[0].AttemptId != "replaces old" {
			panic(fmt.Sprint(outputs, err))
		}
	}
	switch attempt.Id {
	case "print":
		fmt.Print("|out")
		fmt.Fprint(os.Stderr, "|err")
		fmt.Print(strings.Repeat("y", 1<<20), "|last words")
	case "environ":
		fmt.Print(strings.Join(os.Environ(), "\n"))
	case "exit":
		report()
		fmt.Println("giving up \xff")
		os.Exit(3)
	case "panic":
		report()
		go panic("in another goroutine")
		select {}
	case "fatal":
		report()
		for range 200 {
			go func() { select {} }()
		}
		new(sync.Mutex).Unlock()
	case "sigkill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	case "hang":
		report()
		select {}
	case "abandon", "linger":
		fifo, err := os.OpenFile(attempt.Output, os.O_WRONLY, 0)
		sleeper := exec.Command("/bin/sleep", "600")
		sleeper.Stdout, sleeper.Stderr = fifo, os.Stderr
		if err := errors.Join(err, sleeper.Start()); err != nil {
			panic(err)
		}
		fmt.Fprint(fifo, "!")
		if attempt.Id == "linger" {
			<-make(chan int)
		}
	}
	return &mrpb.Result{Digest: 7}
}

// recorder answers each fetch failure with a replacement.
type recorder struct {
	once     sync.Once
	failures chan *mrpb.FetchFailure
	onReport func(*mrpb.Progress)
}

func (r *recorder) queue() chan *mrpb.FetchFailure {
	r.once.Do(func() { r.failures = make(chan *mrpb.FetchFailure, 1) })
	return r.failures
}

func (r *recorder) Report(progress *mrpb.Progress) {
	if r.onReport != nil {
		r.onReport(progress)
	}
}

func (r *recorder) FetchFailed(failure *mrpb.FetchFailure) { r.queue() <- failure }

func (r *recorder) NextMapOutputs(ctx context.Context) ([]*mrpb.MapOutput, error) {
	select {
	case failure := <-r.queue():
		return []*mrpb.MapOutput{{AttemptId: "replaces " + failure.MapAttemptIds[0]}}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func self() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

func job(manner string, log io.Writer) Command {
	return Command{Path: self(), Args: []string{manner}, Log: log}
}

func order(id, output string) *mrpb.Attempt {
	return &mrpb.Attempt{Id: id, Type: mrpb.TaskType_REDUCE, Output: output}
}

func run(t testing.TB, command Command, attempt *mrpb.Attempt) *mrpb.Result {
	t.Helper()
	result, err := command.Start().Run(t.Context(), attempt, new(recorder))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOutputReachesTheLogWholeAndInOrder(t *testing.T) {
	var log bytes.Buffer
	result := run(t, job("chatty", &log), order("print", ""))
	if result.Failure != nil || result.Digest != 7 {
		t.Fatalf("result: %v", result)
	}
	want := "1|1|unix|/elsewhere|grpc|\n" + strings.Repeat("x", 100_000) + "unfinished line|out|err" + strings.Repeat("y", 1<<20) + "|last words"
	if log.String() != want {
		t.Errorf("the log has %d bytes that differ from the %d printed", log.Len(), len(want))
	}
	if peak := counters.Find(result.Counters, counters.PhysicalMemoryBytes); peak < 1<<20 {
		t.Errorf("peak memory is %d bytes", peak)
	}
}

func TestEnvironmentIsOnlyWhatIsGiven(t *testing.T) {
	t.Setenv("HOST_SECRET", "hidden")
	t.Setenv("TMPDIR", "/"+strings.Repeat("too long for a socket ", 10))
	var log bytes.Buffer
	command := job("plain", &log)
	command.Env = []string{"GIVEN=yes"}
	run(t, command, order("environ", ""))
	if got := log.String(); !strings.Contains(got, "GIVEN=yes") || strings.Contains(got, "hidden") || strings.Contains(got, handshake.MagicCookieKey) {
		t.Errorf("environment:\n%s", got)
	}
}

func TestPlan(t *testing.T) {
	request := new(mrpb.PlanRequest)
	if _, err := job("plain", io.Discard).Start().Plan(t.Context(), request); err == nil || err.Error() != "there is no input" {
		t.Errorf("got %v, want the job's own error", err)
	}
	for i := range 100_000 {
		request.Inputs = append(request.Inputs, &mrpb.Input{Path: fmt.Sprintf("/%080d", i)})
	}
	plan, err := job("plain", io.Discard).Start().Plan(t.Context(), request)
	if err != nil || len(plan.Splits) != len(request.Inputs) {
		t.Errorf("got %d splits and %v", len(plan.GetSplits()), err)
	}
}

func TestCrashesAreExplained(t *testing.T) {
	for _, test := range []struct{ manner, attempt, message, detail string }{
		{"plain", "exit", "ended (exit status 3) in the middle", "giving up"},
		{"plain", "panic", "crashed: panic: in another goroutine", "plugin_test.go"},
		{"plain", "fatal", "crashed: fatal error: sync: unlock of unlocked mutex", "plugin_test.go"},
		{"broken", "", "crashed: panic: no model file", "jobMain"},
		{"no job", "", "not a Weft job", "hello, world"},
		{"future", "", "speaks version 99 of the plugin protocol, and this cluster speaks version 1", ""},
	} {
		t.Run(test.manner+" "+test.attempt, func(t *testing.T) {
			failure := run(t, job(test.manner, io.Discard), order(test.attempt, "")).Failure
			if !strings.Contains(failure.GetMessage(), test.message) || !strings.Contains(failure.GetDetail(), test.detail) {
				t.Errorf("failure: %v", failure)
			}
			if test.attempt != "" && failure.GetPosition().GetPath() != "in.txt" {
				t.Errorf("position: %v", failure.GetPosition())
			}
		})
	}
}

func TestWrongBinariesAreRefusedWithoutRunning(t *testing.T) {
	binary, err := os.ReadFile(self())
	if err != nil {
		t.Fatal(err)
	}
	altered := func(from, to string) []byte { return bytes.ReplaceAll(binary, []byte(from), []byte(to)) }
	otherArch := strings.Repeat("z", len(runtime.GOARCH))
	for want, content := range map[string][]byte{
		"not an executable built by Go":               []byte("#!/bin/sh\nexec sleep 600\n"),
		"does not import " + sdkModule:                altered(sdkModule, strings.ToUpper(sdkModule)),
		"built for " + runtime.GOOS + "/" + otherArch: altered("GOARCH="+runtime.GOARCH, "GOARCH="+otherArch),
	} {
		path := filepath.Join(t.TempDir(), "job")
		if err := os.WriteFile(path, content, 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := (Command{Path: path, Log: io.Discard}).Start().Plan(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSomeoneElsesKillIsNotAResult(t *testing.T) {
	if result, err := job("plain", io.Discard).Start().Run(t.Context(), order("sigkill", ""), new(recorder)); !errors.Is(err, ErrKilled) {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestCancelKillsAStoppedProcess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var pid int
	_, err := job("plain", io.Discard).Start().Run(ctx, order("hang", ""), &recorder{onReport: func(progress *mrpb.Progress) {
		pid = int(progress.Position.Offset)
		if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
			t.Error(err)
		}
		cancel()
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the process is still there: %v", err)
	}
}

// awaitDeaths makes a FIFO for a job and its child to hold open, and returns
// once they have both died. started runs when both are alive.
func awaitDeaths(t *testing.T, start func(fifo string), started func()) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	start(path)
	fifo, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer fifo.Close()
	if _, err := fifo.Read(make([]byte, 1)); err != nil {
		t.Fatalf("the job did not start its child: %v", err)
	}
	started()
	if _, err := io.ReadAll(fifo); err != nil {
		t.Fatal(err)
	}
}

func TestChildrenDieWithTheAttempt(t *testing.T) {
	ended := make(chan error, 1)
	awaitDeaths(t, func(fifo string) {
		go func() {
			_, err := job("plain", io.Discard).Start().Run(t.Context(), order("abandon", fifo), new(recorder))
			ended <- err
		}()
	}, func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func TestEverythingDiesWithTheHost(t *testing.T) {
	var host *exec.Cmd
	awaitDeaths(t, func(fifo string) {
		host = exec.Command(self(), "host", fifo)
		if err := host.Start(); err != nil {
			t.Fatal(err)
		}
	}, func() {
		if err := host.Process.Kill(); err != nil {
			t.Error(err)
		}
		_ = host.Wait()
	})
}

func BenchmarkEmptyAttempt(b *testing.B) {
	for b.Loop() {
		run(b, job("plain", io.Discard), order("", ""))
	}
}
