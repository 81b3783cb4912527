package kube_test

import (
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/prereq"
	"github.com/headroom-scheduler/headroom/tests/rig/kube"
)

const tenant = `---
{apiVersion: v1, kind: Namespace, metadata: {name: jobs, labels: {pod-security.kubernetes.io/enforce: baseline}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: jobs}}
---
{apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: jobs}, spec: {containers: [{name: main, image: none}]}}
`

func TestTheServerEnforcesRightsAndPodSecurity(t *testing.T) {
	prereq.Slow(t, "starts a real kube-apiserver")
	prereq.Programs(t, kube.Programs...)
	server, err := kube.Start(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	if _, err := server.Kubectl(t.Context(), tenant, "create", "-f", "-"); err != nil {
		t.Fatal(err)
	}
	account, err := server.KubeconfigFor(t.Context(), "jobs", "default")
	if err != nil {
		t.Fatal(err)
	}

	for refusal, args := range map[string][]string{
		"violates PodSecurity":                             {"run", "privileged", "--image=none", "--privileged"},
		`"system:serviceaccount:jobs:default" cannot list`: {"--kubeconfig", account, "get", "pods"},
	} {
		if _, err := server.Kubectl(t.Context(), "", append(args, "--namespace=jobs")...); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("kubectl %q gave %v, want %q", args, err, refusal)
		}
	}
}
