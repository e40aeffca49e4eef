package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestServeTakesVariablesLogsItsPortsAndExitsCleanly(t *testing.T) {
	t.Setenv("STOWAGE_LISTEN", "overridden by the flag")
	t.Setenv("STOWAGE_HTTP_LISTEN", "127.0.0.1:0")
	t.Setenv("STOWAGE_MEMORY_LIMIT", "16Gi")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log, stderr := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		defer stderr.Close()
		exit <- run(ctx, []string{"stowage", "serve", "--listen", "127.0.0.1:0"}, nil, io.Discard, stderr)
	}()

	line, _ := bufio.NewReader(log).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	var serving struct {
		HTTP        string
		MemoryLimit int64 `json:"memory_limit"`
	}
	if err := json.Unmarshal([]byte(line), &serving); err != nil || serving.MemoryLimit != 16<<30 {
		t.Fatalf("the first line is %s", line)
	}
	response, err := http.Get("http://" + serving.HTTP + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	stop()
	if status := <-exit; response.StatusCode != http.StatusOK || status != exitOK {
		t.Errorf("readiness is %s and the exit status %d", response.Status, status)
	}
}

func TestServeNamesABadSetting(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"STOWAGE_MAX_QUEUE", "many", "STOWAGE_MAX_QUEUE: invalid argument"},
		{"STOWAGE_MAX_SOLVES", "0", "--max-solves must be above 0"},
		{"STOWAGE_MEMORY_LIMIT", "512m", "must be a size such as 256Mi"},
		{"STOWAGE_LOG_FORMAT", "xml", "must be json or console"},
		{"STOWAGE_TOKEN_EXEMPT", "metrics,solve", `"solve" cannot be exempt`},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			var stderr strings.Builder
			status := run(ended, []string{"stowage", "serve", "--listen", "127.0.0.1:0", "--http-listen", "off"}, nil, io.Discard, &stderr)
			if status != exitNoAnswer || !strings.Contains(stderr.String(), c.want) {
				t.Errorf("exit status %d: %s", status, stderr.String())
			}
		})
	}
}
