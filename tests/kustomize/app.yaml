apiVersion: v1
kind: Namespace
metadata: {name: apps}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: fast, count: "1"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  labels: {tier: front}
  annotations: {team: shop, rank: 12}
spec:
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  finalizers: [a]
spec:
  template:
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: example.com/web:1
          args: [--a]
          env: [{name: MODE, value: fast}, {name: KEPT, value: kept}]
          envFrom: [{secretRef: {name: token}}]
          ports: [{containerPort: 80}]
        - {name: proxy, image: proxy}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: data, persistentVolumeClaim: {claimName: data}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects:
  - {kind: ServiceAccount, name: web}
  - {kind: ServiceAccount, name: default, namespace: other}
  - {kind: ServiceAccount, name: web, namespace: other}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: child}
spec:
  path: ./child
  prune: true
  serviceAccountName: web
  sourceRef: {kind: GitRepository, name: fleet}
  postBuild:
    substituteFrom: [{kind: ConfigMap, name: settings}]
