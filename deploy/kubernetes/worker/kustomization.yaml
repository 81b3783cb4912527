# Two workers. They need no Kubernetes rights, and take no connections.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml]
configMapGenerator:
  - name: headroom-worker
    files: [headroom.yaml]
