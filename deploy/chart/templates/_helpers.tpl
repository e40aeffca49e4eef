{{/* Short enough for the longest suffix, "-headless". */}}
{{- define "stowage.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "stowage.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "stowage.labels" -}}
{{ include "stowage.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "stowage.metadata" -}}
name: {{ include "stowage.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "stowage.labels" . | nindent 2 }}
{{- end -}}

{{/* Not empty if the server watches the cluster. */}}
{{- define "stowage.watches" -}}
{{- if or .Values.extender.enabled (has "cluster" .Values.share) (and .Values.expander.enabled .Values.expander.watchCluster) }}true{{ end -}}
{{- end -}}

{{/* Refuses values that would install, and then not work. */}}
{{- define "stowage.validate" -}}
{{- with .Values -}}
{{- if not (or .tls.secretName .allowPlaintext) -}}
  {{- fail "set tls.secretName, or allowPlaintext=true to serve without TLS" -}}
{{- end -}}
{{- if and .tls.clientCASecretName (not .tls.secretName) -}}
  {{- fail "tls.clientCASecretName needs tls.secretName" -}}
{{- end -}}
{{- if and .expander.enabled (not .tls.secretName) -}}
  {{- fail "expander.enabled needs tls.secretName: Cluster Autoscaler speaks only TLS" -}}
{{- end -}}
{{- if and .expander.enabled (not (or .catalogue.configMapName .catalogue.volume .catalogue.builtIn)) -}}
  {{- fail "expander.enabled needs catalogue.configMapName, volume or builtIn: without prices the expander can only abstain" -}}
{{- end -}}
{{- if and (has "catalogue" .share) (not (or .catalogue.configMapName .catalogue.volume .catalogue.builtIn)) -}}
  {{- fail "to share the catalogue, set catalogue.configMapName, volume or builtIn" -}}
{{- end -}}
{{- if and .control.act (not .control.enabled) -}}
  {{- fail "control.act needs control.enabled" -}}
{{- end -}}
{{- if and .control.act (not (or .catalogue.configMapName .catalogue.volume .catalogue.builtIn)) -}}
  {{- fail "control.act needs catalogue.configMapName, volume or builtIn: without instance types nothing can be launched" -}}
{{- end -}}
{{- if and .catalogue.configMapName .catalogue.volume -}}
  {{- fail "set catalogue.configMapName or catalogue.volume, not both" -}}
{{- end -}}
{{- if and .metrics.serviceMonitor.enabled (not .metrics.open) -}}
  {{- $endpoint := .metrics.serviceMonitor.endpoint -}}
  {{- if and .tokens.secretName (not $endpoint.authorization) -}}
    {{- fail "Prometheus needs a token: set metrics.serviceMonitor.endpoint.authorization, or metrics.open=true" -}}
  {{- end -}}
  {{- if and .tls.clientCASecretName (not $endpoint.tlsConfig) -}}
    {{- fail "Prometheus needs a client certificate: set metrics.serviceMonitor.endpoint.tlsConfig, or metrics.open=true" -}}
  {{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
