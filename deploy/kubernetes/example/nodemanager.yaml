# An outline of NodeManagers without Headroom. The ConfigMap hadoop-conf is yours to supply.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nodemanager
  labels: {app.kubernetes.io/name: nodemanager}
spec:
  serviceName: nodemanager
  selector:
    matchLabels: {app.kubernetes.io/name: nodemanager}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodemanager}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nodemanager
          image: your-registry/hadoop:your-tag
          command: [yarn, --config, /etc/hadoop/conf, nodemanager]
          resources:
            limits: {cpu: 16, memory: 64Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: hadoop-conf, mountPath: /etc/hadoop/conf, readOnly: true}
            - {name: yarn-local, mountPath: /var/lib/yarn}
      volumes:
        - name: hadoop-conf
          configMap: {name: hadoop-conf}
        - name: yarn-local
          emptyDir: {}
