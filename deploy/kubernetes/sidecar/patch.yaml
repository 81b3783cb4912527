apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: any
spec:
  template:
    spec:
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 600
      initContainers:
        # It has no probe, since one that failed would keep the NodeManager from starting, or from being ready.
        - name: headroom
          image: headroom
          args: [agent]
          restartPolicy: Always # Kubernetes stops it after the NodeManager
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            - name: HEADROOM_NODE_NAME
              value: $(POD_NAME).$(POD_UID)
          resources:
            # Requests that equal the limits leave a Guaranteed pod so.
            limits: {cpu: 500m, memory: 256Mi}
          # The user and group are the pod's, and must be the NodeManager's.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: headroom-config, mountPath: /etc/headroom, readOnly: true}
            - {name: headroom-limits, mountPath: /etc/podinfo, readOnly: true}
            - {name: headroom-socket, mountPath: /run/headroom}
            - {name: headroom-state, mountPath: /var/lib/headroom}
            - {name: hadoop-conf, mountPath: /etc/hadoop/conf, readOnly: true}
            - {name: yarn-local, mountPath: /var/lib/yarn, readOnly: true} # where the NodeManager has it
      containers:
        - name: nodemanager
          lifecycle:
            preStop:
              exec:
                # It leaves a minute of the grace period for the NodeManager and the agent to stop.
                command: [curl, --silent, --fail, --retry, "15", --retry-delay, "2", --retry-all-errors,
                  --unix-socket, /run/headroom/agent.sock, --request, POST, "http://agent/v1/drain?wait=9m"]
          volumeMounts:
            - {name: headroom-socket, mountPath: /run/headroom, readOnly: true}
      volumes:
        - name: headroom-config
          configMap: {name: headroom-agent}
        - name: headroom-limits
          downwardAPI:
            items:
              - path: memory_bytes
                resourceFieldRef: {containerName: nodemanager, resource: limits.memory}
              - path: cpu_millis
                resourceFieldRef: {containerName: nodemanager, resource: limits.cpu, divisor: 1m}
        - name: headroom-socket
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: headroom-state
          emptyDir: {sizeLimit: 1Gi}
