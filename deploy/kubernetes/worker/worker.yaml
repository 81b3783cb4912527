apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: headroom-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: headroom-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a service named temporal would set TEMPORAL_* variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: headroom-worker}
      containers:
        - name: headroom
          image: headroom
          args: [worker]
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/headroom, readOnly: true}
            - {name: hadoop-conf, mountPath: /etc/hadoop/conf, readOnly: true}
            - {name: state, mountPath: /var/lib/headroom}
      volumes:
        - name: config
          configMap: {name: headroom-worker}
        - name: hadoop-conf
          configMap: {name: hadoop-conf}
        - name: state
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom-worker
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: headroom-worker}
