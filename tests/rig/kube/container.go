package kube

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// prepare returns the process that stands in for a container.
func (w *podWorker) prepare(ctx context.Context, c Container) (process.Spec, error) {
	image, known := w.kubelet.node.Images[c.Image]
	if !known {
		return process.Spec{}, fmt.Errorf("the node has no image %q", c.Image)
	}
	dir := w.kubelet.dir(w.pod)
	paths, err := w.mount(ctx, c, dir)
	if err != nil {
		return process.Spec{}, err
	}
	fields := map[string]string{"status.podIP": podIP, "metadata.name": w.pod.Metadata.Name}
	env := map[string]string{}
	var args, exported []string
	for _, e := range c.Env {
		env[e.Name] = cmp.Or(fields[e.ValueFrom.FieldRef.FieldPath], paths.Replace(e.Value))
		exported = append(exported, e.Name+"="+env[e.Name])
	}
	for _, arg := range c.Args {
		args = append(args, paths.Replace(arg))
	}
	spec, err := image(args, env)
	if err != nil {
		return spec, err
	}
	spec.Name, spec.Env = "pod "+w.pod.Metadata.Name, append(exported, spec.Env...)
	spec.Dir, spec.LogFile = filepath.Join(dir, "work"), w.kubelet.LogFile(w.pod)
	return spec, os.MkdirAll(spec.Dir, 0o755)
}

// mount makes a directory for each volume: a config map's files, or else an empty one. Nothing
// is really mounted, so it returns what puts those directories in place of the mount paths.
func (w *podWorker) mount(ctx context.Context, c Container, dir string) (*strings.Replacer, error) {
	for _, volume := range w.pod.Spec.Volumes {
		if err := os.MkdirAll(filepath.Join(dir, volume.Name), 0o755); err != nil {
			return nil, err
		}
		if volume.ConfigMap != nil {
			if err := w.writeConfigMap(ctx, volume.ConfigMap.Name, filepath.Join(dir, volume.Name)); err != nil {
				return nil, err
			}
		}
	}
	var pairs []string
	for _, m := range c.VolumeMounts {
		pairs = append(pairs, m.MountPath, filepath.Join(dir, m.Name))
	}
	return strings.NewReplacer(pairs...), nil
}

func (w *podWorker) writeConfigMap(ctx context.Context, name, dir string) error {
	path := "/api/v1/namespaces/" + w.pod.Metadata.Namespace + "/configmaps/" + name
	// spark-submit makes its driver's pod first.
	if err := w.kubelet.server.await(ctx, path); err != nil {
		return err
	}
	var configMap struct{ Data map[string]string }
	if err := w.kubelet.server.Get(ctx, path, &configMap); err != nil {
		return err
	}
	for file, content := range configMap.Data {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
