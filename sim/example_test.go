package sim_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/sim"
)

func ExampleStart() {
	ctx := context.Background()
	cluster, err := sim.Start(ctx, sim.Options{Fleet: "single-node"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()

	var nodes corev1.NodeList
	if err := cluster.Client.List(ctx, &nodes); err != nil {
		log.Print(err)
	}
	for _, node := range nodes.Items {
		fmt.Println(node.Name, node.Labels["nvidia.com/gpu.product"])
	}
	// Output: node-0 NVIDIA-L40S
}

func ExampleCluster_NewSession() {
	ctx := context.Background()
	cluster, err := sim.Start(ctx, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()

	// Only one DSCInitialization may exist, so the second shows that the first was undone.
	for range 2 {
		session, err := cluster.NewSession(ctx)
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(session.Initialize(ctx, map[string]any{}), session.Close(ctx))
	}
	// Output:
	// <nil> <nil>
	// <nil> <nil>
}
