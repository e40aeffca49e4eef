// Package server answers the stowage.v1 API, over gRPC with [Run] or in the process with [Solve],
// [Consolidate], [Capacity] and [Explain]. Both ways run the same code and give the same answer.
//
// In the process, invalid input is an [*engine.InputError]. Nothing is kept between calls.
package server
