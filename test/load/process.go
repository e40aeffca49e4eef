package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is a running `stowage serve`.
type process struct {
	GRPC, HTTP string // as its log gives them

	cmd    *exec.Cmd
	exited chan struct{}
	err    error // of its exit
}

func startServer(ctx context.Context, binary string, flags ...string) (*process, error) {
	args := append([]string{"serve", "--listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0", "--pprof"}, flags...)
	p := &process{cmd: exec.CommandContext(ctx, binary, args...), exited: make(chan struct{})}
	stderr, err := p.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	log := bufio.NewReader(stderr)
	first, _ := log.ReadString('\n')
	go func() {
		for line, err := log.ReadString('\n'); err == nil; line, err = log.ReadString('\n') {
			if !strings.HasPrefix(line, `{"level":"info"`) && !strings.HasPrefix(line, `{"level":"warn"`) {
				fmt.Fprint(os.Stderr, line)
			}
		}
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	if json.Unmarshal([]byte(first), p) != nil || p.GRPC == "" {
		p.kill()
		return nil, fmt.Errorf("the server did not start: %s", first)
	}
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

// terminate fails unless the server exits with 0.
func (p *process) terminate() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("the server is gone: %w", err)
	}
	select {
	case <-p.exited:
		return p.err
	case <-time.After(time.Minute):
		return errors.New("the server ignores SIGTERM")
	}
}

// memoryMiB reads a line of /proc/PID/status: VmRSS for now, or VmHWM for the peak.
func (p *process) memoryMiB(field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, fmt.Errorf("the server is gone: %w", err)
	}
	kib, err := numberAfter(string(status), field+":")
	return kib / 1024, err
}

func (p *process) get(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.HTTP+path, nil)
	if err != nil {
		return nil, err
	}
	req.Close = true
	response, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (p *process) metric(ctx context.Context, series string) (float64, error) {
	text, err := p.get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	return numberAfter(string(text), series)
}

// printPhases shows where the server's time for a Solve went, on average.
func (p *process) printPhases(ctx context.Context) {
	fmt.Print("in the server:")
	for _, phase := range []string{"receive", "queue", "read", "compile", "search", "report", "send"} {
		labels := fmt.Sprintf(`{method="Solve",phase=%q}`, phase)
		sum, _ := p.metric(ctx, "stowage_phase_duration_seconds_sum"+labels)
		if count, err := p.metric(ctx, "stowage_phase_duration_seconds_count"+labels); err == nil {
			fmt.Printf(" %s %.1f ms", phase, 1000*sum/count)
		}
	}
	fmt.Println()
}

// profile writes a CPU profile of the server while call is repeated, unless path is empty.
func (p *process) profile(ctx context.Context, path string, call func() error) error {
	if path == "" {
		return nil
	}
	written := make(chan error, 1)
	go func() {
		data, err := p.get(ctx, "/debug/pprof/profile?seconds=10")
		written <- errors.Join(err, os.WriteFile(path, data, 0o644))
	}()
	for len(written) == 0 {
		if err := call(); err != nil {
			return err
		}
	}
	return <-written
}

func numberAfter(text, label string) (float64, error) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == label {
			return strconv.ParseFloat(words[1], 64)
		}
	}
	return 0, fmt.Errorf("no figure for %s", label)
}
