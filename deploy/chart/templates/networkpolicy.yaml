{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "stowage.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "stowage.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- /* A rule with no peers would admit everyone, so it is left out. */}}
    {{- with .Values.networkPolicy.grpcFrom }}
    - {ports: [{port: grpc}], from: {{ toJson . }}}
    {{- end }}
    {{- with .Values.networkPolicy.httpFrom }}
    - {ports: [{port: http}], from: {{ toJson . }}}
    {{- end }}
  egress:
    {{- if include "stowage.watches" . }}
    {{- range .Values.networkPolicy.apiServerPorts }}
    - ports: [{port: {{ . }}}]
    {{- end }}
    {{- end }}
    {{- with .Values.tracing.endpoint }}
    {{- $url := urlParse . }}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53}
        - {port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary 443 80) }}}
    {{- end }}
    {{- range .Values.networkPolicy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
