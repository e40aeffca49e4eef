package server

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// claimMemory returns the process's memory limit, and has the garbage collector keep below it
// unless GOMEMLIMIT says otherwise.
func claimMemory(configured int64) (int64, error) {
	limit := configured
	if limit == 0 {
		machine, err := memlimit.FromSystem()
		if err != nil {
			return 0, fmt.Errorf("cannot tell how much memory there is; give --memory-limit: %w", err)
		}
		limit = int64(machine)
		if container, err := memlimit.FromCgroup(); err == nil && container < machine {
			limit = int64(container)
		}
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// The runtime does not count the program's own image, and overshoots while it collects.
		debug.SetMemoryLimit(limit / 100 * 85)
	}
	return limit, nil
}
