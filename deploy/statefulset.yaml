# Three control peers. docs/containers.md says how to start them.
apiVersion: v1
kind: Service
metadata:
  name: tend
spec:
  clusterIP: None
  # Peers have to find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: tend }
  ports:
    - { name: api, port: 7420 }
    - { name: gossip, port: 7420, protocol: UDP }
    - { name: etcd, port: 7421 }
    - { name: etcd-peer, port: 7422 }
    - { name: https, port: 7423 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tend
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tend }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tend
spec:
  serviceName: tend
  replicas: 3
  # In order, the first would wait for a quorum that only the others can give it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: tend }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tend }
    spec:
      automountServiceAccountToken: false
      # They would set TEND_PORT and the like.
      enableServiceLinks: false
      # The first process is then one that reaps orphans.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: tend }
      containers:
        - name: tend
          image: tend:0.1.0
          env:
            - name: TEND_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: NAMESPACE
              valueFrom:
                fieldRef: { fieldPath: metadata.namespace }
            - { name: TEND_ADDRESS, value: $(TEND_NAME).tend.$(NAMESPACE).svc.cluster.local }
            - { name: TEND_TICKET, value: /run/tend/$(TEND_NAME) }
          ports:
            - { name: api, containerPort: 7420 }
            - { name: gossip, containerPort: 7420, protocol: UDP }
            - { name: etcd, containerPort: 7421 }
            - { name: etcd-peer, containerPort: 7422 }
            - { name: https, containerPort: 7423 }
          # There is no liveness probe: a restart mends no lost quorum.
          readinessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            periodSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/tend }
            - { name: tickets, mountPath: /run/tend, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tickets
          secret: { secretName: tend-tickets, optional: true }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
