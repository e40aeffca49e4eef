//go:build e2e

package render

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A browser is one tab of a headless Chromium, driven over its DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	session  string
	lastID   int
	// Since the page was opened: exceptions and refusals, and the addresses asked for.
	problems, requests []string
	loaded             bool
}

func startBrowser(t *testing.T) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("this test needs chromium on PATH or in $CHROMIUM: %v", err)
	}
	// Chromium's helpers may still write to the profile as they end, which t.TempDir counts as a failure.
	profile, err := os.MkdirTemp("", "chromium")
	check(t, err)
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--disable-gpu",
		"--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	theirIn, commands, err := os.Pipe()
	check(t, err)
	replies, theirOut, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	check(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		commands.Close() // Chromium quits when its pipe closes
		defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		replies.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", params{}, nil)
	}
	return b
}

type params map[string]any

type devToolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) call(method string, p params, result any) {
	b.t.Helper()
	b.lastID++
	request := params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	check(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	check(b.t, err)

	reply := b.next()
	for reply.ID != b.lastID {
		reply = b.next()
	}
	if reply.Error != nil {
		b.t.Fatalf("%s: %s", method, reply.Error)
	}
	if result != nil {
		check(b.t, json.Unmarshal(reply.Result, result))
	}
}

// next reads one message, and notes it if it is an event that matters.
func (b *browser) next() devToolsMessage {
	check(b.t, b.replies.SetReadDeadline(time.Now().Add(2*time.Minute)))
	data, err := b.reader.ReadBytes(0)
	check(b.t, err)
	var m devToolsMessage
	check(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.problems = append(b.problems, string(m.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		check(b.t, json.Unmarshal(m.Params, &event))
		b.requests = append(b.requests, event.Request.URL)
	}
	return m
}

// open loads a page as a user would, from a file.
func (b *browser) open(html string, width int, scheme string) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	check(b.t, os.WriteFile(path, []byte(html), 0o644))
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	b.problems, b.requests, b.loaded = nil, nil, false
	b.call("Page.navigate", params{"url": "file://" + path}, nil)
	for !b.loaded {
		b.next()
	}
}

// eval returns a script's last value, as text. In it, all(selector) lists elements.
func (b *browser) eval(script string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{
		"expression":    "{ const all = (selector) => [...document.querySelectorAll(selector)];" + script + "}",
		"returnByValue": true,
	}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", script, reply.ExceptionDetails)
	}
	return fmt.Sprint(reply.Result.Value)
}

// screenshot saves the whole page in the folder $SCREENSHOTS, if that is set.
func (b *browser) screenshot(name string) {
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	var shot struct{ Data []byte }
	b.call("Page.captureScreenshot", params{"captureBeyondViewport": true}, &shot)
	check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o644))
}
