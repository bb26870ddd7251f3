# Forwarder beside an agent, in one pod. It needs Kubernetes 1.29 or later.
#
#   kubectl create secret generic forwarder-sidecar --from-file=slack-url --from-file=splunk-token
#   kubectl apply -f sidecar.yaml
#   kubectl exec agent-0 -c forwarder -- forwarder status
#
# The store holds the evidence, the silences and the console's credential, so the agent must not reach it:
# it mounts none of Forwarder's volumes, sees none of its processes, and has no token for the cluster's API.
# Over the loopback that they share, it can still send false events and read the list of alerts: see docs/console.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: forwarder-sidecar
data:
  forwarder.yaml: |
    listen: 127.0.0.1:4318    # Only this pod can reach it, so it needs no token.
    store: /var/lib/forwarder
    max_size: 1GiB
    log_format: json
    notify:
      slack:
        url: ${file:/run/secrets/forwarder/slack-url}
    forward:
      splunk:
        type: splunk
        url: https://splunk.example.com:8088
        token: ${file:/run/secrets/forwarder/splunk-token}
        index: agents
---
# A StatefulSet, so that what was not yet delivered outlives the pod. An emptyDir would lose it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: agent
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      automountServiceAccountToken: false
      shareProcessNamespace: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: forwarder
          image: registry.example.com/forwarder:0.1.0 # Built from contrib/docker.
          restartPolicy: Always # A sidecar: it starts before the agent, and stops after it.
          # The kubelet cannot reach the pod's loopback, so the probes run inside.
          startupProbe:
            exec: &healthy
              command: [python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4318/healthz')"]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: *healthy
            periodSeconds: 20
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/forwarder, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/forwarder, readOnly: true}
            - {name: store, mountPath: /var/lib/forwarder}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: agent
          image: registry.example.com/your-agent:1.0
          env: # Each agent has switches of its own as well: see docs/agents.
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://127.0.0.1:4318"}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - {name: config, configMap: {name: forwarder-sidecar}}
        - {name: secrets, secret: {secretName: forwarder-sidecar}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
