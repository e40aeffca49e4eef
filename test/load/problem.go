package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/server"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// A problem is a workload with its request and the one right plan.
type problem struct {
	*workload.Workload
	catalogue []*stowagev1.InstanceType
	request   *stowagev1.SolveRequest
	plan      *stowagev1.Plan
}

// prepare finds the right plan in this process, from whole objects that no client has trimmed or folded.
func prepare(ctx context.Context, nameOrFolder string) (*problem, error) {
	var (
		p   problem
		err error
	)
	if info, statErr := os.Stat(nameOrFolder); statErr == nil && info.IsDir() {
		p.Workload, err = workload.Read(nameOrFolder)
	} else {
		p.Workload, err = workload.Generate(nameOrFolder, 1)
	}
	if err != nil {
		return nil, err
	}
	for _, t := range p.InstanceTypes {
		message := &stowagev1.InstanceType{
			Name: t.Name, Labels: t.Labels, Capacity: quantities(t.Capacity), Allocatable: quantities(t.Allocatable), VolumeLimits: t.VolumeLimits,
		}
		for _, o := range t.Offerings {
			message.Offerings = append(message.Offerings, &stowagev1.Offering{Zone: o.Zone, CapacityType: o.CapacityType, Price: o.Price, Available: o.Available})
		}
		p.catalogue = append(p.catalogue, message)
	}
	if p.request, err = p.newRequest(); err != nil {
		return nil, err
	}
	p.plan, err = server.Solve(ctx, &stowagev1.SolveRequest{InstanceTypes: p.catalogue},
		server.CallOptions{Sources: []server.Source{{Name: nameOrFolder, Objects: p.Objects}}})
	return &p, err
}

func quantities(list corev1.ResourceList) map[string]string {
	texts := map[string]string{}
	for name, quantity := range list {
		texts[string(name)] = quantity.String()
	}
	return texts
}

func (p *problem) newRequest() (*stowagev1.SolveRequest, error) {
	request, err := clients.NewRequest(clients.Cluster{Objects: p.Objects}, nil)
	if err != nil {
		return nil, err
	}
	request.InstanceTypes = p.catalogue
	return request, nil
}

var errWrongPlan = errors.New("the server's plan is not the one found in the process")

// check passes on the error of a call, and finds fault with any plan but the right one.
func (p *problem) check(plan *stowagev1.Plan, err error) error {
	if err == nil && !proto.Equal(plan, p.plan) {
		return fmt.Errorf("%w: {%v}, not {%v}", errWrongPlan, plan.GetSummary(), p.plan.GetSummary())
	}
	return err
}

func percentile(times []time.Duration, percent int) time.Duration {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[(len(times)-1)*percent/100].Round(100 * time.Microsecond)
}
