package kube_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headroom-scheduler/headroom/internal/devstack/kube"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func TestTheServerEnforcesRightsAndPodSecurity(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a real kube-apiserver, and -short is set")
	}
	prereq.Programs(t, kube.Programs...)
	server, err := kube.Start(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(server.Close)

	_, err = server.Kubectl(t.Context(), `---
{apiVersion: v1, kind: Namespace, metadata: {name: jobs, labels: {pod-security.kubernetes.io/enforce: baseline}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: jobs}}
`, "create", "-f", "-")
	require.NoError(t, err)

	_, err = server.Kubectl(t.Context(), "", "run", "plain", "-n", "jobs", "--image=none")
	require.NoError(t, err)
	_, err = server.Kubectl(t.Context(), "", "run", "privileged", "-n", "jobs", "--image=none", "--privileged")
	require.ErrorContains(t, err, "violates PodSecurity")

	account, err := server.KubeconfigFor(t.Context(), "jobs", "default")
	require.NoError(t, err)
	_, err = server.Kubectl(t.Context(), "", "--kubeconfig", account, "get", "pods", "-n", "jobs")
	require.ErrorContains(t, err, `"system:serviceaccount:jobs:default" cannot list`)
}
