//go:build e2e

// Package clients_test holds the Go, Python and TypeScript clients to one behaviour. Run it with
// "make clients-test", which first installs the packages.
package clients_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
)

const serverName = "stowage.test"

// A job is one call, made some times over by one client. call.py and call.ts take it as JSON.
type job struct {
	Addresses []string `json:"addresses"`
	Method    string   `json:"method"`
	Path      string   `json:"path"`     // a file or a folder of manifests
	AsModels  bool     `json:"asModels"` // pass the file as the Kubernetes client's objects
	AsParts   bool     `json:"asParts"`  // make a part of each file
	Subject   string   `json:"subject"`  // the workload or pod asked about
	After     string   `json:"after"`    // the manifests that a diff adds
	Calls     int      `json:"calls"`
	TimeoutMs int      `json:"timeoutMs"`
	Token     string   `json:"token,omitempty"`
	CA        string   `json:"ca,omitempty"`
	Cert      string   `json:"cert,omitempty"`
	Key       string   `json:"key,omitempty"`
}

type outcome struct {
	reply   proto.Message // nil unless code is OK
	code    codes.Code
	message string
}

type caller func(*testing.T, job) []outcome

var replies = map[string]proto.Message{
	"solve": &stowagev1.Plan{}, "consolidate": &stowagev1.Consolidation{},
	"capacity": &stowagev1.CapacityReport{}, "explain": &stowagev1.Explanation{},
	"diff": &stowagev1.DiffReport{}, "survive": &stowagev1.SurvivalReport{}, "advise": &stowagev1.Advice{},
}

func solveJob(t *testing.T, path string, addresses ...string) job {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return job{Addresses: addresses, Method: "solve", Path: path, Calls: 1, TimeoutMs: 120_000}
}

// inEachLanguage runs a test once for each client.
func inEachLanguage(t *testing.T, test func(*testing.T, caller)) {
	t.Run("go", func(t *testing.T) { test(t, callGo) })
	t.Run("python", func(t *testing.T) { test(t, script("venv/bin/python", "call.py")) })
	t.Run("typescript", func(t *testing.T) { test(t, script("node", "call.js")) })
}

// runInstalled runs a program in the folder that install.sh has filled.
func runInstalled(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	if cmd.Dir = os.Getenv("INSTALLED_CLIENTS"); cmd.Dir == "" {
		t.Fatal(`the packages are not installed: run "make clients-test"`)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return output
}

func script(interpreter, file string) caller {
	return func(t *testing.T, j job) (outcomes []outcome) {
		t.Helper()
		argument, err := json.Marshal(j)
		check(t, err)
		for line := range bytes.Lines(runInstalled(t, interpreter, file, string(argument))) {
			var printed struct {
				Reply   json.RawMessage
				Code    codes.Code
				Message string
			}
			check(t, json.Unmarshal(line, &printed))
			o := outcome{code: printed.Code, message: printed.Message}
			if printed.Reply != nil {
				o.reply = proto.Clone(replies[j.Method])
				check(t, protojson.Unmarshal(printed.Reply, o.reply))
			}
			outcomes = append(outcomes, o)
		}
		if len(outcomes) != j.Calls {
			t.Fatalf("%d outcomes of %d calls", len(outcomes), j.Calls)
		}
		return outcomes
	}
}

func callGo(t *testing.T, j job) (outcomes []outcome) {
	t.Helper()
	options := clients.Options{Token: j.Token}
	if j.CA != "" {
		options.TLS = &clients.TLSOptions{CAFile: j.CA, CertFile: j.Cert, KeyFile: j.Key, ServerName: serverName}
	}
	client, err := clients.New(strings.Join(j.Addresses, ","), options)
	check(t, err)
	defer client.Close()

	input := readRequest(t, j.Path)
	if j.AsParts {
		files := input.GetObjects()
		input = &stowagev1.SolveRequest{}
		for _, file := range files {
			part, err := clients.NewPart(&stowagev1.SolveRequest{Objects: []*stowagev1.Object{file}})
			check(t, err)
			input.Parts = append(input.Parts, part)
		}
	}
	for range j.Calls {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(j.TimeoutMs)*time.Millisecond)
		var reply proto.Message
		switch j.Method {
		case "solve":
			reply, err = client.Solve(ctx, input)
		case "consolidate":
			reply, err = client.Consolidate(ctx, &stowagev1.ConsolidateRequest{Input: input})
		case "capacity":
			reply, err = client.Capacity(ctx, &stowagev1.CapacityRequest{Input: input, Workload: j.Subject})
		case "explain":
			reply, err = client.Explain(ctx, &stowagev1.ExplainRequest{Input: input, Pod: j.Subject})
		case "diff":
			reply, err = client.Diff(ctx, &stowagev1.DiffRequest{Input: input, After: readRequest(t, j.After).GetObjects()})
		case "advise":
			reply, err = client.Advise(ctx, &stowagev1.AdviseRequest{Input: input})
		case "survive":
			reply, err = client.Survive(ctx, &stowagev1.SurviveRequest{Input: input})
		}
		cancel()
		if err != nil {
			outcomes = append(outcomes, outcome{code: status.Code(err), message: err.Error()})
		} else {
			outcomes = append(outcomes, outcome{reply: reply})
		}
	}
	return outcomes
}

func readRequest(t *testing.T, path string) *stowagev1.SolveRequest {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(path, "*.yaml"))
	check(t, err)
	if files == nil {
		files = []string{path}
	}
	request := &stowagev1.SolveRequest{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		request.Objects = append(request.Objects, &stowagev1.Object{Source: file, Form: &stowagev1.Object_File{File: content}})
	}
	return request
}

// answer returns the reply of a job that must succeed.
func answer(t *testing.T, call caller, j job) proto.Message {
	t.Helper()
	o := call(t, j)[0]
	if o.reply == nil {
		t.Fatal(o.message)
	}
	return o.reply
}

func expectAll(t *testing.T, outcomes []outcome, want proto.Message) {
	t.Helper()
	for i, o := range outcomes {
		if !proto.Equal(o.reply, want) {
			t.Errorf("call %d: %s\n got %.1000s\nwant %.1000s", i+1, o.message, protojson.Format(o.reply), protojson.Format(want))
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
