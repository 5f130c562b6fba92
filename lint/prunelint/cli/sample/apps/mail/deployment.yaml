apiVersion: apps/v1
kind: Deployment
metadata:
  name: mail
  namespace: mail
spec:
  selector:
    matchLabels:
      app: mail
  template:
    metadata:
      labels:
        app: mail
    spec:
      containers:
        - name: mail
          image: registry.example.com/mail:1.4.0
