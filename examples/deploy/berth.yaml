# Two replicas on PostgreSQL. docs/install.md says what goes in the two secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: berth
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: berth, namespace: berth}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: berth, namespace: berth}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: berth}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth}
    spec:
      serviceAccountName: berth
      # Longer than --stop-grace, so that steps in flight can finish.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: berth
          args: [serve, "--listen=:8443", --tls-cert=/etc/berth/tls/tls.crt, --tls-key=/etc/berth/tls/tls.key]
          envFrom:
            - secretRef: {name: berth}
          ports:
            - {name: https, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            initialDelaySeconds: 30
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/berth}
            - {name: tls, mountPath: /etc/berth/tls, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tls, secret: {secretName: berth-tls}}
---
apiVersion: v1
kind: Service
metadata: {name: berth, namespace: berth}
spec:
  selector: {app.kubernetes.io/name: berth}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: berth, namespace: berth}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: berth}
