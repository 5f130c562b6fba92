apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: mail
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/mail
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
