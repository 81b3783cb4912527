package spark

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/rig/kube"
)

const image = "spark:stand-in"

// tenant is a namespace whose service account has the rights that Spark asks for.
const tenant = `---
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: spark, namespace: %[1]s}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: spark, namespace: %[1]s}
rules:
- apiGroups: [""]
  resources: [pods, services, configmaps, persistentvolumeclaims]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, patch]} # Spark 4.3 makes one.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: spark, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: spark}
subjects: [{kind: ServiceAccount, name: spark, namespace: %[1]s}]
`

// Kubernetes is a namespace with one node of its own, on a real control plane. The node's
// kubelet is a stand-in, and so is the image. By default an executor takes 512 MiB and 2 cpus,
// and a driver's pod 640 MiB.
type Kubernetes struct {
	Namespace string
	Kubelet   *kube.StandInKubelet

	dist       *Distribution
	server     *kube.Server
	kubeconfig string
}

// StartKubernetes makes a namespace and its node, on a server whose controllers run. Close its Kubelet.
func (d *Distribution) StartKubernetes(ctx context.Context, server *kube.Server, namespace string, node wire.MiB) (*Kubernetes, error) {
	k := &Kubernetes{Namespace: namespace, dist: d, server: server}
	_, err := server.Kubectl(ctx, fmt.Sprintf(tenant, namespace), "create", "--validate=false", "-f", "-")
	if err != nil {
		return nil, err
	}
	if k.kubeconfig, err = server.KubeconfigFor(ctx, namespace, "spark"); err != nil {
		return nil, err
	}
	k.Kubelet, err = server.StartStandInKubelet(ctx, kube.Node{Name: namespace, Memory: node, Images: map[string]kube.Image{image: k.entrypoint}})
	return k, err
}

// Logs returns the output files of an application's pods.
func (k *Kubernetes) Logs(app string) (logs []string) {
	for _, pod := range k.Kubelet.Pods() {
		if pod.Metadata.Labels["spark-app-selector"] == app {
			logs = append(logs, k.Kubelet.LogFile(pod))
		}
	}
	return logs
}

func (k *Kubernetes) configure(c *Command, conf map[string]string) error {
	ports, err := process.FreePorts(2)
	if err != nil {
		return err
	}
	c.Args = append(c.Args, "--master", "k8s://"+k.server.URL)
	c.Env = append(c.Env, k.clientEnv()...)
	delete(conf, "spark.driver.host") // Cluster mode refuses it, and SPARK_LOCAL_HOSTNAME does as much.
	maps.Copy(conf, map[string]string{
		"spark.executor.cores":             "2",
		"spark.kubernetes.namespace":       k.Namespace,
		"spark.kubernetes.container.image": image,

		"spark.kubernetes.node.selector." + kube.NodeLabel:        k.Namespace,
		"spark.kubernetes.authenticate.driver.serviceAccountName": "spark",

		// For cluster mode, where Spark would take fixed ports and look for the API server in DNS.
		"spark.kubernetes.driver.master":    k.server.URL,
		"spark.kubernetes.file.upload.path": "file://" + filepath.Join(c.Dir, "upload"),
		"spark.driver.port":                 strconv.Itoa(ports[0]),
		"spark.driver.blockManager.port":    strconv.Itoa(ports[1]),
	})
	return nil
}

// clientEnv takes the place of the token that a kubelet would mount.
func (k *Kubernetes) clientEnv() []string {
	return []string{"KUBECONFIG=" + k.kubeconfig, "NO_PROXY=" + loopback, "SPARK_LOCAL_HOSTNAME=" + loopback}
}

// entrypoint starts what that of Spark's own image does. PyPI's pyspark comes without it.
func (k *Kubernetes) entrypoint(args []string, env map[string]string) (process.Spec, error) {
	spec := process.Spec{Env: append(k.dist.Env(), k.clientEnv()...)}
	switch {
	case len(args) > 0 && args[0] == "driver":
		// The driver's service has no name without DNS.
		own := []string{"--deploy-mode", "client", "--conf", "spark.driver.host=" + env["SPARK_DRIVER_BIND_ADDRESS"]}
		spec.Path, spec.Args = k.dist.SparkSubmit(), slices.Concat(own, args[1:])
	case slices.Equal(args, []string{"executor"}):
		for i := 0; env["SPARK_JAVA_OPT_"+strconv.Itoa(i)] != ""; i++ {
			spec.Args = append(spec.Args, env["SPARK_JAVA_OPT_"+strconv.Itoa(i)])
		}
		classPath := k.dist.classPath()
		if extra := env["SPARK_CLASSPATH"]; extra != "" {
			classPath += ":" + extra
		}
		spec.Path = jdk("java")
		spec.Args = append(spec.Args, "-Xms"+env["SPARK_EXECUTOR_MEMORY"], "-Xmx"+env["SPARK_EXECUTOR_MEMORY"], "-cp", classPath,
			"org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend",
			"--driver-url", env["SPARK_DRIVER_URL"], "--app-id", env["SPARK_APPLICATION_ID"],
			"--executor-id", env["SPARK_EXECUTOR_ID"], "--cores", env["SPARK_EXECUTOR_CORES"],
			"--hostname", env["SPARK_EXECUTOR_POD_IP"], "--podName", env["SPARK_EXECUTOR_POD_NAME"],
			"--resourceProfileId", env["SPARK_RESOURCE_PROFILE_ID"])
	default:
		return spec, fmt.Errorf("the image runs a driver or an executor, and not %q", args)
	}
	return spec, nil
}
