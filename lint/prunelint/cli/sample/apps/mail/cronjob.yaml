apiVersion: batch/v1
kind: CronJob
metadata:
  name: newsletter
  namespace: mail
spec:
  schedule: "15 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: newsletter
              image: registry.example.com/newsletter:2.0.1
