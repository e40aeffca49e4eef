package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stowage-project/stowage/engine"
)

func TestProgress(t *testing.T) {
	for name, c := range map[string]struct {
		work  time.Duration
		width int
		want  string
	}{
		"quick work shows nothing": {400 * time.Millisecond, 80, ""},
		"long work is wiped after": {650 * time.Millisecond, 80, "\r0.5s searching\r0.6s searching\r              \r"},
		"the line never wraps":     {550 * time.Millisecond, 9, "\r0.5s sea\r        \r"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				p := showProgress(&out, c.width)
				p.phase(engine.PhaseSearch)
				time.Sleep(c.work)
				p.stop()
				if out.String() != c.want {
					t.Errorf("got %q, want %q", out.String(), c.want)
				}
			})
		})
	}
}
