{{- $values := .Values }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "sidestep.serverLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sidestep.serverLabels" . | nindent 8 }}
      annotations:
        # So that a changed secret reaches the servers.
        checksum/secrets: {{ list $values.secrets $values.databaseUrl $values.hostKey | toJson | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      {{- include "sidestep.podSecurity" 1000 | nindent 6 }}
      imagePullSecrets: {{ toJson $values.imagePullSecrets }}
      nodeSelector: {{ toJson $values.nodeSelector }}
      tolerations: {{ toJson $values.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sidestep.serverLabels" . | nindent 14 }}
      {{- if $values.postgresql.enabled }}
      initContainers:
        - name: wait-for-database
          image: {{ $values.postgresql.image | quote }}
          command: [sh, -c, 'until pg_isready -U sidestep -t 1 -h "$0"; do sleep 1; done', {{ include "sidestep.databaseHost" . | quote }}]
          {{- include "sidestep.containerSecurity" . | nindent 10 }}
      {{- end }}
      containers:
        - name: sidestep
          image: {{ required "Set image to the server's, built from the Dockerfile." $values.image | quote }}
          {{- include "sidestep.containerSecurity" . | nindent 10 }}
          resources: {{ toJson $values.resources }}
          ports:
            - { name: http, containerPort: 3000 }
          envFrom:
            - secretRef: { name: {{ .Release.Name }} }
            {{- with $values.existingSecret }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          env:
            - { name: SIDESTEP_HOST, value: 0.0.0.0 }
            - { name: SIDESTEP_DATA_DIR, value: /data }
            - { name: SIDESTEP_SANDBOX, value: kubernetes }
            - name: SIDESTEP_IMAGE
              value: {{ required "Set sandboxes.image to one with Python, such as one built from runtime/Dockerfile." $values.sandboxes.image | quote }}
            - { name: SIDESTEP_NAMESPACE, value: {{ include "sidestep.sandboxNamespace" . | quote }} }
            - { name: SIDESTEP_RUNTIME_CLASS, value: {{ quote $values.sandboxes.runtimeClassName }} }
            - { name: SIDESTEP_POD_OPTIONS, value: {{ toJson $values.sandboxes.podOptions | quote }} }
            - { name: SIDESTEP_PUBLIC_URL, value: {{ quote $values.publicUrl }} }
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - { name: SIDESTEP_PEER_URL, value: 'http://$(POD_IP):3000' }
            {{- range $name, $value := $values.settings }}
            - { name: {{ $name }}, value: {{ if kindIs "string" $value }}{{ quote $value }}{{ else }}{{ toJson $value | quote }}{{ end }} }
            {{- end }}
          volumeMounts:
            - { name: scratch, mountPath: /data, subPath: data }
            - { name: scratch, mountPath: /tmp, subPath: tmp }
          # Its trial sandbox may have to wait for a pull.
          startupProbe:
            httpGet: { path: /api/ready, port: http }
            periodSeconds: 1
            failureThreshold: 900
          readinessProbe:
            httpGet: { path: /api/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 2
          # It asks nothing of the database, whose absence a restart would not mend.
          livenessProbe:
            httpGet: { path: /api/tools, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          # The Service and the ingress take a moment to stop sending requests here.
          lifecycle:
            preStop:
              sleep: { seconds: 2 }
      volumes:
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: {{ $values.service.type }}
  {{- with $values.service.clusterIP }}
  clusterIP: {{ . }}
  {{- end }}
  selector: {{- include "sidestep.serverLabels" . | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "sidestep.serverLabels" . | nindent 6 }}
