package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDiffExitStatuses(t *testing.T) {
	before := filepath.Join(shopExample, "workloads.yaml")
	text, err := os.ReadFile(before)
	if err != nil {
		t.Fatal(err)
	}
	diff := func(after string, flags ...string) outcome {
		return invoke(t, after, append([]string{"diff", "--before", before, "--after", "-", "-f", shopExample}, flags...)...)
	}
	grown := strings.Replace(string(text), "replicas: 24", "replicas: 48", 1)
	diff(string(text), "--max-increase", "0", "-o", "json").exits(exitOK).prints(`"deltaPerHour": 0`)
	diff(grown).exits(exitOK).prints("The cost rises by")
	diff(strings.Replace(string(text), "cpu: 500m", "cpu: 400", 1)).exits(exitIncomplete).prints("Pods that lose a place")
	for limit, status := range map[string]int{
		"0.1": exitTooDear, "5": exitOK, "5/hour": exitOK, "5/month": exitTooDear, "3650/month": exitOK, "5%": exitTooDear, " 200 % ": exitOK,
		"-1": exitNoAnswer, "NaN": exitNoAnswer, "1,5": exitNoAnswer, "": exitNoAnswer,
	} {
		diff(grown, "--max-increase", limit).exits(status)
	}
	invoke(t, "", "diff", "--before", "-", "--after", "-").exits(exitNoAnswer)
	invoke(t, "", "diff", "--after", before).exits(exitNoAnswer)
}

func TestSurviveExitStatuses(t *testing.T) {
	invoke(t, "", "survive", "-f", oversizedExample).exits(exitOK).prints("after each of 11 failures")
	invoke(t, "", "survive", "-f", shopExample).exits(exitIncomplete).prints("nodeTaintsPolicy")
}
