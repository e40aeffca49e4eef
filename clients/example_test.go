package clients_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
)

// These would come from listers.
var (
	nodes   []*corev1.Node
	pods    []*corev1.Pod
	objects []runtime.Object
)

var types []*stowagev1.InstanceType

func Example() {
	client, err := clients.New("127.0.0.1:7411", clients.Options{})
	check(err)
	defer client.Close()
	request, err := clients.NewRequest(clients.Cluster{Nodes: nodes, Pods: pods}, &stowagev1.Options{AllowSampleCatalogue: true})
	check(err)
	plan, err := client.Solve(context.Background(), request)
	check(err)
	for _, machine := range plan.GetMachines() {
		fmt.Println(machine.GetInstanceType(), machine.GetZone(), machine.GetPods())
	}
}

func ExampleView() {
	client, err := clients.New("127.0.0.1:7411", clients.Options{})
	check(err)
	defer client.Close()
	catalogue, err := clients.NewPart(&stowagev1.SolveRequest{InstanceTypes: types})
	check(err)
	var view clients.View
	check(view.Set(objects...))

	request, err := clients.NewRequest(clients.Cluster{Pods: pods}, nil)
	check(err)
	parts, err := view.Parts()
	check(err)
	request.Parts = append([]*stowagev1.Part{catalogue}, parts...)
	plan, err := client.Solve(context.Background(), request)
	check(err)
	fmt.Println(plan.GetSummary())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
