package model

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const kubeletPort = 10250

// nodeAddresses holds three nodes, which is what most anti-affinity rules need.
// The addresses are never dialled: the API server's calls to them come to egress.
var nodeAddresses = map[string]string{
	"node-1": "10.0.0.1",
	"node-2": "10.0.0.2",
	"node-3": "10.0.0.3",
}

func registerNodes(ctx context.Context, c *cluster) error {
	for name, address := range nodeAddresses {
		if _, err := c.typed.CoreV1().Nodes().Create(ctx, newNode(name, address), metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func newNode(name, address string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1000"),
		corev1.ResourceMemory:           resource.MustParse("4Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("10000"),
	}
	now := metav1.Now()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: "amd64",
			// A kubelet still sets these, and older manifests select by them.
			"beta.kubernetes.io/os":    "linux",
			"beta.kubernetes.io/arch":  "amd64",
			corev1.LabelTopologyRegion: "sandbox",
			corev1.LabelTopologyZone:   "zone-of-" + name,
		}},
		Status: corev1.NodeStatus{
			Capacity:        capacity,
			Allocatable:     capacity,
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: kubeletPort}},
			NodeInfo:        corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: "amd64"},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}
}

func isNodeAddress(host string) bool {
	return slices.Contains(slices.Collect(maps.Values(nodeAddresses)), host)
}
