# Adds the agent to each workload with the label app.kubernetes.io/name=nodemanager. Its pod must have a
# container named nodemanager with curl 7.71 and a memory limit, and volumes named hadoop-conf and yarn-local.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: patch.yaml
    target:
      kind: StatefulSet|DaemonSet|Deployment
      labelSelector: app.kubernetes.io/name=nodemanager
configMapGenerator:
  - name: headroom-agent
    files: [headroom.yaml]
    # A new name would replace every NodeManager at each edit.
    options: {disableNameSuffixHash: true}
