package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const (
	stdinPath = "-"
	stdinName = "standard input"
)

var manifestExtensions = []string{".yaml", ".yml", ".json"}

// addFileFlag adds -f, whose values are for findFiles.
func addFileFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVarP(paths, "filename", "f", nil,
		"read manifests from `PATH`: a file, a folder, or - for standard input (repeatable)")
}

// An inputFile is a file, or standard input, that has yet to be read.
type inputFile struct {
	name string                        // quoted in errors
	open func() (io.ReadCloser, error) // its errors do not repeat the name
}

// findFiles lists what the values of -f stand for, each file once.
func findFiles(paths []string, stdin io.Reader) ([]inputFile, error) {
	finder := fileFinder{seen: map[string]bool{}}
	for _, path := range paths {
		if path == stdinPath {
			finder.add(path, inputFile{stdinName, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fileError(err)
		}
		if !info.IsDir() {
			finder.addFile(path)
			continue
		}
		found, err := finder.addFolder(path, nil)
		if err != nil {
			return nil, fileError(err)
		}
		if found == 0 {
			return nil, fmt.Errorf("%s: the folder holds no .yaml, .yml or .json file", path)
		}
	}
	return finder.files, nil
}

type fileFinder struct {
	files []inputFile
	seen  map[string]bool
}

func (f *fileFinder) add(key string, file inputFile) {
	if !f.seen[key] {
		f.seen[key] = true
		f.files = append(f.files, file)
	}
}

func (f *fileFinder) addFile(path string) {
	f.add(realPath(path), inputFile{path, func() (io.ReadCloser, error) {
		file, err := os.Open(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, pathErr.Err
		}
		return file, err
	}})
}

// addFolder follows links, as a mounted ConfigMap is made of them, but not one that leads back to
// a parent. It returns the number of manifests that it saw.
func (f *fileFinder) addFolder(dir string, parents []string) (int, error) {
	resolved := realPath(dir)
	if slices.Contains(parents, resolved) {
		return 0, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	found := 0
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			n, err := f.addFolder(path, append(parents, resolved))
			if err != nil {
				return 0, err
			}
			found += n
		case !isManifestName(path):
		case err != nil:
			return 0, err
		case info.Mode().IsRegular():
			f.addFile(path)
			found++
		}
	}
	return found, nil
}

func isManifestName(path string) bool {
	return slices.Contains(manifestExtensions, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
}

// realPath gives one spelling to all the paths of a file, as far as it can.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// fileError drops the name of the system call, which tells the user nothing.
func fileError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}
