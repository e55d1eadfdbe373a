# This manifest has never been applied: no cluster was at hand. It needs the image, and a token:
#   kubectl create secret generic gradebox --from-literal token="$(openssl rand -hex 16)"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradebox
spec:
  replicas: 2
  selector:
    matchLabels: { app: gradebox }
  template:
    metadata:
      labels: { app: gradebox }
    spec:
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      containers:
        - name: gradebox
          image: gradebox
          # An exact version, so that replicas of different ages give the same rewards.
          args: ["--grader", "std/math@=1.1.0", "--jobs", "4"]
          env:
            - name: GRADEBOX_TOKEN
              valueFrom:
                secretKeyRef: { name: gradebox, key: token }
          ports:
            - containerPort: 8000
          readinessProbe:
            httpGet: { path: /health, port: 8000 }
          resources:
            requests: { cpu: "4", memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: gradebox
spec:
  selector: { app: gradebox }
  ports:
    - port: 8000
