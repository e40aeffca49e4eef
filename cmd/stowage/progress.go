package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server"
)

const (
	progressDelay    = 500 * time.Millisecond // quick work shows nothing
	progressInterval = 100 * time.Millisecond
)

var phaseWords = map[engine.Phase]string{
	server.PhaseRead:    "reading the input",
	engine.PhaseCompile: "matching pods with machines",
	engine.PhaseSearch:  "searching",
	engine.PhaseReport:  "writing up the answer",
}

// A progress keeps one line of a terminal up to date while work is long.
type progress struct {
	doing      atomic.Value // string
	quit, done chan struct{}
}

// startProgress shows nothing unless w is a terminal.
func startProgress(w io.Writer) *progress {
	width := terminalWidth(w)
	if width == 0 || os.Getenv("TERM") == "dumb" {
		w = io.Discard
	}
	return showProgress(w, width)
}

func showProgress(w io.Writer, width int) *progress {
	p := &progress{quit: make(chan struct{}), done: make(chan struct{})}
	p.phase(server.PhaseRead)
	go p.run(w, width)
	return p
}

func (p *progress) phase(phase engine.Phase) {
	if words, ok := phaseWords[phase]; ok {
		p.set(words)
	}
}

func (p *progress) set(doing string) { p.doing.Store(render.Text(doing)) }

// stop returns once the line is wiped.
func (p *progress) stop() {
	close(p.quit)
	<-p.done
}

// run uses no escape sequence, so that it needs nothing of the terminal but a carriage return.
func (p *progress) run(w io.Writer, width int) {
	defer close(p.done)
	start, drawn := time.Now(), 0
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-p.quit:
			if drawn > 0 {
				fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", drawn))
			}
			return
		case <-time.After(wait):
			line := fmt.Sprintf("%.1fs %s", time.Since(start).Seconds(), p.doing.Load())
			// A line that reached the edge would wrap, out of the carriage return's reach.
			drawn = max(0, min(max(drawn, len(line)), width-1))
			fmt.Fprintf(w, "\r%-*.*s", drawn, drawn, line)
		}
	}
}
