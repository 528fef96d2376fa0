{{- with .Values.postgresql }}
{{- if .enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $.Release.Name }}-postgresql
spec:
  serviceName: {{ $.Release.Name }}-postgresql
  selector:
    matchLabels: {{- include "sidestep.databaseLabels" $ | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sidestep.databaseLabels" $ | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "sidestep.podSecurity" (int .user) | nindent 6 }}
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      containers:
        - name: postgresql
          image: {{ quote .image }}
          {{- include "sidestep.containerSecurity" $ | nindent 10 }}
          resources: {{ toJson .resources }}
          command:
            - sh
            - -ec
            - |
              if [ ! -d "$PGDATA" ]; then
                rm -rf "$PGDATA.new"
                printenv PGPASSWORD >/tmp/password
                initdb "$PGDATA.new" -U sidestep --pwfile /tmp/password -A scram-sha-256 -E UTF8 --no-locale
                echo 'host all all all scram-sha-256' >>"$PGDATA.new/pg_hba.conf"
                mv "$PGDATA.new" "$PGDATA"
              fi
              chmod 700 "$PGDATA"
              exec postgres -h '*' -k /tmp -N 300
          env:
            - { name: PGDATA, value: /data/postgresql }
            - { name: PGHOST, value: /tmp }
            - { name: PGUSER, value: sidestep }
            - { name: PGDATABASE, value: postgres }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: {{ $.Release.Name }}, key: PGPASSWORD } }
          readinessProbe:
            tcpSocket: { port: 5432 }
            periodSeconds: 2
          # At SIGTERM it would wait for the servers to disconnect, which they never do.
          lifecycle:
            preStop:
              exec: { command: [pg_ctl, stop, --mode, fast] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: temp, mountPath: /tmp }
      volumes:
        - { name: temp, emptyDir: {} }
        {{- if not .storage }}
        - { name: data, emptyDir: {} }
        {{- end }}
  {{- if .storage }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .storage }} }
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-postgresql
spec:
  {{- with .clusterIP }}
  clusterIP: {{ . }}
  {{- end }}
  selector: {{- include "sidestep.databaseLabels" $ | nindent 4 }}
  ports:
    - { port: 5432 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-postgresql
spec:
  podSelector:
    matchLabels: {{- include "sidestep.databaseLabels" $ | nindent 6 }}
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "sidestep.serverLabels" $ | nindent 14 }}
{{- end }}
{{- end }}
