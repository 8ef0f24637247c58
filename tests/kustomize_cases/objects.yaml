# What every case can list as "app.yaml".
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: {app: web, tier: front, rank: "3"}
  annotations: {owner: ops, revision: 1.0}
  finalizers: [a, b]
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      creationTimestamp: null
    spec:
      serviceAccountName: runner
      priorityClassName:
      initContainers:
        - {name: setup, image: "registry.example:5000/tools@sha256:abc"}
      containers:
        - name: main
          image: nginx:1.25
          args: [--host=$(HOST), $(PORT), $$(HOST), $(OTHER)]
          env:
            - {name: A, value: "1"}
            - {name: B, valueFrom: {secretKeyRef: {name: token, key: t}}}
          envFrom: [{configMapRef: {name: settings}}]
          ports:
            - {containerPort: 80, name: http}
            - {containerPort: 53, protocol: UDP}
            - {containerPort: 53, protocol: TCP}
          resources: {limits: {cpu: "1", memory: 1Gi}}
        - {name: proxy, image: envoy}
      volumes:
        - {name: config, configMap: {name: settings}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop, labels: {app: web}}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data:
  url: https://db.example:5432/shop
  port: "5432"
  app.json: '{"db": {"host": "old", "port": 1}, "tags": ["<a>"]}'
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{resources: [configmaps], resourceNames: [settings, token], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects:
  - {kind: ServiceAccount, name: runner, namespace: shop}
  - {kind: ServiceAccount, name: default, namespace: other}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec:
  secret: token
  image: nginx
  containers: [{name: main, image: nginx}, {name: side, image: envoy}]
