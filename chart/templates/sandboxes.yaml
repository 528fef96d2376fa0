{{- $namespace := include "sidestep.sandboxNamespace" . }}
{{- if eq $namespace .Release.Namespace }}
{{- fail "sandboxes.namespace must be one of its own: whoever can create a pod can read that namespace's Secrets." }}
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: sidestep, namespace: {{ $namespace }} }
rules:
  - { apiGroups: [''], resources: [pods], verbs: [create, delete, list, watch] }
  # A WebSocket is a GET, and from Kubernetes 1.35 needs "create" too.
  - { apiGroups: [''], resources: [pods/attach], verbs: [get, create] }
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [sidestep-deny-all, sidestep-builders]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: sidestep, namespace: {{ $namespace }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sidestep }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: sidestep-deny-all, namespace: {{ $namespace }} }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: sidestep-builders, namespace: {{ $namespace }} }
spec:
  podSelector:
    matchLabels: { dev.sidestep/role: builder }
  policyTypes: [Egress]
  egress: {{ toJson .Values.sandboxes.builderEgress }}
{{- with .Values.sandboxes.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: sidestep, namespace: {{ $namespace }} }
spec:
  hard: {{ toJson . }}
{{- end }}
