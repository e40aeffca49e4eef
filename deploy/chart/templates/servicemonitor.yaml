{{- if .Values.metrics.serviceMonitor.enabled -}}
{{- $endpoint := dict "port" "http" "path" "/metrics" -}}
{{- with .Values.tls.secretName -}}
{{- $ca := dict "secret" (dict "name" . "key" "ca.crt") -}}
{{- $server := printf "%s.%s.svc" (include "stowage.name" $) $.Release.Namespace -}}
{{- $endpoint = merge $endpoint (dict "scheme" "https" "tlsConfig" (dict "ca" $ca "serverName" $server)) -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "stowage.metadata" . | nindent 2 }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "stowage.selector" . | nindent 6 }}
      app.kubernetes.io/component: api
  endpoints:
    - {{ mergeOverwrite $endpoint .Values.metrics.serviceMonitor.endpoint | toJson }}
{{- end }}
