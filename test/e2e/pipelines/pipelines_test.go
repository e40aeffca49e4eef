//go:build e2e

// Package pipelines_test runs the scripts of the GitHub Action and the GitLab job, against stand-ins for the two sites.
package pipelines_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// odd is a folder's name that a shell would run, split or expand.
const odd = "new $(touch ran) *"

// A checkout holds a change from 24 replicas of shop/web to 60.
type checkout struct{ dir, root string }

func newCheckout(t *testing.T) checkout {
	root, err := filepath.Abs("../../..")
	check(t, err)
	c := checkout{t.TempDir(), root}
	workloads := read(t, filepath.Join(root, "examples/shop/workloads.yaml"))
	c.write(t, "old/shop.yaml", workloads)
	c.write(t, odd+"/shop.yaml", strings.Replace(workloads, "replicas: 24", "replicas: 60", 1))
	return c
}

func (c checkout) write(t *testing.T, name, text string) {
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o755))
}

func (c checkout) arguments() string {
	var lines string
	for _, name := range []string{"catalogue", "nodepools", "cluster"} {
		lines += "--filename=" + filepath.Join(c.root, "examples/shop", name+".yaml") + "\n"
	}
	return lines
}

// run runs a script as both sites do, and returns its exit status.
func (c checkout) run(t *testing.T, script string, env ...string) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = c.dir, append(append(os.Environ(), "PATH="+c.dir+":"+os.Getenv("PATH")), env...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	t.Logf("%s", output)
	if _, err := os.Stat(filepath.Join(c.dir, "ran")); err == nil {
		t.Error("a folder's name was run")
	}
	return cmd.ProcessState.ExitCode()
}

var limits = map[string]int{"": 0, "500%": 0, "1%": 4, "a lot": 1}

func expectReport(t *testing.T, where, report string, status int) {
	t.Helper()
	if has := strings.Contains(report, "The cost rises") && strings.Contains(report, "shop/web"); has != (status != 1) {
		t.Errorf("with the status %d, %s has %q", status, where, report)
	}
}

func TestGitHubAction(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	c := newCheckout(t)
	check(t, yaml.Unmarshal([]byte(read(t, filepath.Join(c.root, "deploy/github-action/action.yml"))), &action))
	build, compare := action.Runs.Steps[1].Run, action.Runs.Steps[2].Run
	if strings.Contains(build+compare, "${{") {
		t.Error("a script holds an expression, whose value the shell would read as code")
	}
	runner := []string{"RUNNER_TEMP=" + c.dir, "GITHUB_ACTION_PATH=" + filepath.Join(c.root, "deploy/github-action"), "GITHUB_OUTPUT=output", "GITHUB_STEP_SUMMARY=summary"}
	if status := c.run(t, build, runner...); status != 0 {
		t.Fatalf("the build ends with %d", status)
	}
	c.write(t, "gh", "#!/bin/sh\n[ \"$1 $2 $3 $4\" = 'pr comment the-url --body-file' ] && cat \"$5\" >comment\n")
	for limit, want := range limits {
		for _, name := range []string{"output", "summary", "comment"} {
			c.write(t, name, "")
		}
		status := c.run(t, compare, append(runner, "BEFORE=old", "AFTER="+odd, "ARGUMENTS="+c.arguments(), "MAX_INCREASE="+limit, "GH_TOKEN=t", "PULL_REQUEST=the-url")...)
		if output := read(t, filepath.Join(c.dir, "output")); status != want || output != "status="+string(rune('0'+want))+"\n" {
			t.Errorf("the limit %q gives the status %d and the output %q, want %d", limit, status, output, want)
		}
		expectReport(t, "the summary", read(t, filepath.Join(c.dir, "summary")), status)
		expectReport(t, "the comment", read(t, filepath.Join(c.dir, "comment")), status)
	}
}

func TestGitLabJob(t *testing.T) {
	var jobs map[string]struct{ Script []string }
	c := newCheckout(t)
	check(t, yaml.Unmarshal([]byte(read(t, filepath.Join(c.root, "deploy/gitlab/stowage-diff.yml"))), &jobs))
	if status := c.run(t, `go build -C "$ROOT" -o "$PWD/stowage" ./cmd/stowage`, "ROOT="+c.root); status != 0 {
		t.Fatalf("the build ends with %d", status)
	}
	notes, api := make(chan string, 1), http.NewServeMux()
	api.HandleFunc("POST /projects/7/merge_requests/9/notes", func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Private-Token") == "secret" {
			notes <- r.FormValue("body")
		}
	})
	site := httptest.NewServer(api)
	defer site.Close()
	for limit, want := range limits {
		status := c.run(t, strings.Join(jobs[".stowage-diff"].Script, "\n"), "STOWAGE_BEFORE=old", "STOWAGE_AFTER="+odd, "STOWAGE_ARGUMENTS="+c.arguments(),
			"STOWAGE_MAX_INCREASE="+limit, "STOWAGE_NOTE_TOKEN=secret", "CI_API_V4_URL="+site.URL, "CI_MERGE_REQUEST_PROJECT_ID=7", "CI_MERGE_REQUEST_IID=9")
		if status != want {
			t.Errorf("the limit %q gives the status %d, want %d", limit, status, want)
		}
		note := ""
		if len(notes) > 0 {
			note = <-notes
		}
		expectReport(t, "the note", note, status)
		expectReport(t, "the artifact", read(t, filepath.Join(c.dir, "stowage.md")), status)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
