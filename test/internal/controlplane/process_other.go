//go:build e2e && !linux

package controlplane

import "os/exec"

func dieWithParent(*exec.Cmd) {}
