# Copy this, and put your own NodeManagers and images in it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: yarn
resources: [namespace.yaml, nodemanager.yaml, ../worker]
components: [../sidecar]
images:
  - {name: headroom, newName: your-registry/headroom, newTag: your-tag}
