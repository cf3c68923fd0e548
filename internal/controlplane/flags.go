package controlplane

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Sockets and TMPDIR are named relative to the workspace, where the programs run.
const (
	etcdSocket   = "etcd.sock:0"
	egressSocket = "egress.sock"
	loopback     = "127.0.0.1"
)

var environment = []string{"GOGC=200", "TMPDIR=."}

// With more threads, etcd spends a third of its time on waking them. Rarer collections would save it little, and cost memory.
var etcdEnvironment = []string{"GOMAXPROCS=1", "TMPDIR=."}

var etcdFlags = map[string]string{
	"listen-client-urls":          "unix://" + etcdSocket,
	"advertise-client-urls":       "unix://" + etcdSocket,
	"listen-peer-urls":            "unix://peer.sock:0",
	"initial-advertise-peer-urls": "unix://peer.sock:0",
	"initial-cluster":             "default=unix://peer.sock:0",
	"unsafe-no-fsync":             "true",
	"log-level":                   "warn",
	// A lone member only waits out its election.
	"heartbeat-interval": "10",
	"election-timeout":   "50",
}

var apiServerFlags = map[string]string{
	// These two let it start on a machine with only loopback.
	"advertise-address":        loopback,
	"endpoint-reconciler-type": "none",
	"service-cluster-ip-range": "172.30.0.0/16",
	// OpenShift enables these besides the plugins that Kubernetes enables by default.
	"enable-admission-plugins": "NodeRestriction,OwnerReferencesPermissionEnforcement,PodNodeSelector,PodTolerationRestriction",
	// It marks each new node as not ready, and only the node lifecycle controller would lift that taint.
	"disable-admission-plugins":    "TaintNodesByCondition",
	"enable-priority-and-fairness": "false",
	"profiling":                    "false",
	"etcd-compaction-interval":     "1m",
	"event-ttl":                    "10m",
	"authentication-config":        "authentication.yaml",
	"egress-selector-config-file":  "egress.yaml",
	"audit-policy-file":            "audit.yaml",
	"audit-log-path":               "-",
}

var controllerFlags = []string{"--leader-elect=false", "--secure-port=0", "--kube-api-qps=5000", "--kube-api-burst=5000"}

var schedulerFlags = controllerFlags

// The node lifecycle controller is left out: simulated nodes send no heartbeats.
var controllerManagerFlags = append([]string{"--controllers=" + strings.Join([]string{
	"garbage-collector-controller", "namespace-controller", "serviceaccount-controller", "clusterrole-aggregation-controller",
	"deployment-controller", "replicaset-controller", "statefulset-controller", "daemonset-controller", "job-controller",
	"endpointslice-controller", "pod-garbage-collector-controller", "taint-eviction-controller", "resourcequota-controller",
	"resourceclaim-controller", "disruption-controller", "persistentvolumeclaim-protection-controller",
}, ",")}, controllerFlags...)

const egress = "{proxyProtocol: HTTPConnect, transport: {uds: {udsName: " + egressSocket + "}}}"

var configFiles = map[string]string{
	// envtest probes /healthz without credentials; all else needs them.
	"authentication.yaml": `apiVersion: apiserver.config.k8s.io/v1beta1
kind: AuthenticationConfiguration
anonymous: {enabled: true, conditions: [{path: /healthz}]}`,
	"egress.yaml": `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- {name: cluster, connection: ` + egress + `}
- {name: controlplane, connection: ` + egress + `}`,
	"audit.yaml": `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, resources: [{group: coordination.k8s.io}, {group: "", resources: [events]}, {group: events.k8s.io}]}
- {level: Metadata, userGroups: ["system:serviceaccounts"]}`,
}

func configure(args *envtest.Arguments, flags map[string]string) {
	for name, value := range flags {
		args.Set(name, value)
	}
}
