// Package engine makes Kubernetes scheduling decisions: where pending pods go, which machines to
// launch for them, which nodes to remove, and why a pod has no place.
//
// Fill an [Input], then call [Solve] or one of its siblings. The engine reads no file, clock or
// global. Effort is counted in steps, so the same objects in any order give the same plan on any
// number of cores. When a context's deadline passes, the best valid answer so far is returned and
// marked as cut short; when the context is cancelled, its error is returned.
package engine
