package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func foundIn(t *testing.T, dir string, paths ...string) []string {
	t.Helper()
	t.Chdir(dir)
	files, err := findFiles(paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, file := range files {
		names = append(names, filepath.ToSlash(file.name))
	}
	return names
}

func TestFoldersYieldEachManifestOnce(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"a.yaml": "", "b.YML": "", "deep/er/c.json": "", "d.json.gz": "", "pods.txt": "",
		"README.md": "", "logs.tar.gz": "", ".hidden.yaml": "", ".git/e.json": "",
	})
	want := []string{"a.yaml", "b.YML", "d.json.gz", "deep/er/c.json", "pods.txt", stdinName}
	if diff := cmp.Diff(want, foundIn(t, dir, ".", "pods.txt", "./deep", "-", "a.yaml", "-")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	dir := folderOf(t, map[string]string{"mount/..data/a.yaml": "", "elsewhere/b.yaml": ""})
	for link, target := range map[string]string{"a.yaml": "..data/a.yaml", "more": "../elsewhere", "self": ".", "dead.txt": "absent"} {
		if err := os.Symlink(target, filepath.Join(dir, "mount", link)); err != nil {
			t.Skipf("no symbolic links here: %v", err)
		}
	}
	if diff := cmp.Diff([]string{"mount/a.yaml", "mount/more/b.yaml"}, foundIn(t, dir, "mount")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	if err := os.Remove(filepath.Join(dir, "mount/..data/a.yaml")); err != nil {
		t.Fatal(err)
	}
	if _, err := findFiles([]string{"mount"}, nil); err == nil || !strings.Contains(err.Error(), "a.yaml") {
		t.Errorf("a manifest that is a dead link gave %v, want an error that names it", err)
	}
}

func TestFolderWithoutManifestsIsRefused(t *testing.T) {
	invoke(t, "", "solve", "-f", folderOf(t, map[string]string{"README.md": ""})).exits(exitNoAnswer).complains("holds no .yaml")
}
