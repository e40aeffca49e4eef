apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "stowage.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- if and .Values.rbac.create (include "stowage.watches" .) }}
{{- $role := printf "%s:%s" .Release.Namespace (include "stowage.name" .) | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels:
    {{- include "stowage.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  - {apiGroups: [pingcap.com], resources: [tidbclusters], verbs: [list, watch]}
  {{- if has "cluster" .Values.share }}
  {{- $rules := .Files.Get "control-rules.yaml" | fromYaml }}
  {{- range concat $rules.watch.cluster $rules.share.cluster }}
  - {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if .Values.extender.enabled }}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels:
    {{- include "stowage.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "stowage.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
