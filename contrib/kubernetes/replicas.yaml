# Three replicas on a PostgreSQL server of yours, behind a TCP load balancer. See docs/replicas.md.
#
#   kubectl create secret tls forwarder-tls --cert=fullchain.pem --key=privkey.pem
#   kubectl create secret generic forwarder --from-file=store-url --from-file=cursor-token \
#     --from-file=admin-token --from-file=slack-url --from-file=splunk-token
#   kubectl apply -f replicas.yaml
#
# Changes to the ConfigMap and to the secrets are reloaded, a renewed certificate included.
apiVersion: v1
kind: ConfigMap
metadata:
  name: forwarder
data:
  forwarder.yaml: |
    listen: 0.0.0.0:4318
    tls:
      cert: /run/secrets/forwarder/tls.crt
      key: /run/secrets/forwarder/tls.key
    tokens:
      cursor: ${file:/run/secrets/forwarder/cursor-token}
    admin: 0.0.0.0:4319
    admin_token: ${file:/run/secrets/forwarder/admin-token}
    store: ${file:/run/secrets/forwarder/store-url}   # postgresql://USER:PASSWORD@HOST/DATABASE
    max_size: 100GiB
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
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forwarder
spec:
  replicas: 3
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: forwarder}
  template:
    metadata:
      labels: {app: forwarder}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: forwarder}
      containers:
        - name: forwarder
          image: registry.example.com/forwarder:0.1.0 # Built from contrib/docker.
          ports:
            - {name: otlp, containerPort: 4318}
            - {name: admin, containerPort: 4319}
          startupProbe:
            httpGet: {path: /healthz, port: otlp, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe: # Not /readyz: a restart would not bring the database back.
            httpGet: {path: /healthz, port: otlp, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: otlp, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            preStop: # Keep receiving until the load balancer has let go. Cursor never resends metrics.
              exec:
                command: [sleep, "15"]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/forwarder, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/forwarder, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: forwarder}}
        - name: secrets
          projected:
            sources:
              - secret: {name: forwarder}
              - secret: {name: forwarder-tls}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: forwarder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # While the database is away no replica is ready, and nodes must still drain.
  selector:
    matchLabels: {app: forwarder}
---
# For senders. An Ingress in its place must do as contrib/proxy/nginx.conf does.
apiVersion: v1
kind: Service
metadata:
  name: forwarder
spec:
  type: LoadBalancer
  selector: {app: forwarder}
  ports:
    - {name: otlp, port: 443, targetPort: otlp}
---
# The console and /metrics, inside the cluster only. They matter most when no replica is ready.
# Scrape each pod over HTTPS, with the admin token as a bearer token and the certificate's name as `server_name`.
apiVersion: v1
kind: Service
metadata:
  name: forwarder-admin
spec:
  publishNotReadyAddresses: true
  selector: {app: forwarder}
  ports:
    - {name: admin, port: 4319, targetPort: admin}
