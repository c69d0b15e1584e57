apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  runtimeClassName: cleat
  nodeName: node
  terminationGracePeriodSeconds: 120
  securityContext:
    runAsNonRoot: true
    runAsUser: 1234
    runAsGroup: 1234
    fsGroup: 5678
    seccompProfile: {type: RuntimeDefault}
  volumes: [{name: data, emptyDir: {}}]
  initContainers:
    - name: prepare
      image: localhost/busybox:1
      command: [sh, -c, 'echo prepared >/data/file']
      volumeMounts: &data [{name: data, mountPath: /data}]
  containers:
    - name: web
      image: localhost/busybox:1
      command: [sh, -c, 'trap "echo stopping >>/data/file; exit" TERM; echo serving; httpd -f -p 8080 -h /data & wait']
      volumeMounts: *data
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
    - name: client
      image: localhost/busybox:1
      command: [sh, -c, 'trap exit TERM; sleep inf & wait']
      readinessProbe:
        exec: {command: [wget, -qO-, '127.0.0.1:8080/go']}
        periodSeconds: 1
        timeoutSeconds: 60
---
apiVersion: v1
kind: Pod
metadata: {name: hungry}
spec:
  runtimeClassName: cleat
  nodeName: node
  restartPolicy: Never
  containers:
    - name: hungry
      image: localhost/busybox:1
      # containerd can miss an OOM kill that comes just as a container starts or ends.
      command:
        - sh
        - -c
        - |
          until [ -e /tmp/eat ]; do sleep 0.1; done
          dd if=/dev/zero of=/dev/null bs=128M count=1
          status=$?
          until [ -e /tmp/end ]; do sleep 0.1; done
          exit $status
      resources: {limits: {memory: 32Mi}}
---
# As a CSI driver is set up.
apiVersion: v1
kind: Pod
metadata: {name: driver}
spec:
  runtimeClassName: cleat
  nodeName: node
  volumes: [{name: volume, hostPath: {path: /srv, type: Directory}}]
  containers:
    - name: driver
      image: localhost/busybox:1
      command: [sh, -c, 'trap exit TERM; sleep inf & wait']
      securityContext: {privileged: true}
      volumeMounts: [{name: volume, mountPath: /volume, mountPropagation: Bidirectional}]
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: agent}
    spec: &agent
      runtimeClassName: cleat
      nodeName: node
      volumes: [{name: root, hostPath: {path: /}}, {name: proc, hostPath: {path: /proc}}]
      containers:
        - name: agent
          image: localhost/busybox:1
          # Without a PID namespace sleep outlives the shell, and the runtime has to end it.
          command: [sh, -c, 'trap exit TERM; sleep inf & wait']
          volumeMounts:
            - {name: root, mountPath: /hostfs, readOnly: true, mountPropagation: HostToContainer}
            - {name: proc, mountPath: /hostfs/proc, readOnly: true}
  - apiVersion: v1
    kind: Pod
    metadata: {name: host-agent}
    spec: {<<: *agent, hostPID: true, hostNetwork: true}
