{{- $values := .Values }}
{{- if not (or $values.databaseUrl $values.postgresql.enabled $values.existingSecret) }}
{{- fail "Set databaseUrl, or postgresql.enabled=true, or an existingSecret that has SIDESTEP_DATABASE_URL." }}
{{- end }}
{{- $earlier := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict }}
{{- $password := get $earlier "PGPASSWORD" | b64dec | default (randAlphaNum 32) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  # The data outlives an uninstall, and is of no use without these.
  annotations: { helm.sh/resource-policy: keep }
data:
  SIDESTEP_HOST_KEY: {{ $values.hostKey | toString | default (get $earlier "SIDESTEP_HOST_KEY" | b64dec) | default (randAlphaNum 32) | b64enc }}
  {{- if $values.postgresql.enabled }}
  PGPASSWORD: {{ $password | b64enc }}
  SIDESTEP_DATABASE_URL: {{ printf "postgres://sidestep@%s/postgres" (include "sidestep.databaseHost" .) | b64enc }}
  {{- else if $values.databaseUrl }}
  SIDESTEP_DATABASE_URL: {{ $values.databaseUrl | b64enc }}
  {{- end }}
  {{- range $name, $value := $values.secrets }}
  {{ $name }}: {{ $value | toString | b64enc }}
  {{- end }}
