{{- define "stowage.args" -}}
{{- $watches := include "stowage.watches" . -}}
{{- with .Values -}}
{{- $open := list (ternary "expander" "" .expander.enabled) (ternary "metrics" "" .metrics.open) | compact -}}
- serve
- --listen=:{{ .ports.grpc }}
- --http-listen=:{{ .ports.http }}
- --log-level={{ .logLevel }}
- --shutdown-delay={{ .shutdown.delaySeconds }}s
- --shutdown-grace={{ .shutdown.graceSeconds }}s
{{- if .allowPlaintext }}
- --allow-plaintext
{{- end }}
{{- if .tls.secretName }}
- --tls-cert=/etc/stowage/tls/tls.crt
- --tls-key=/etc/stowage/tls/tls.key
{{- end }}
{{- if .tls.clientCASecretName }}
- --tls-client-ca=/etc/stowage/client-ca/ca.crt
{{- with $open }}
- --client-cert-exempt={{ join "," . }}
{{- end }}
{{- end }}
{{- if .tokens.secretName }}
- --token-file=/etc/stowage/tokens/tokens
{{- with append $open (ternary "extender" "" .extender.enabled) | compact }}
- --token-exempt={{ join "," . }}
{{- end }}
{{- end }}
{{- include "stowage.catalogueArgs" . }}
{{- if $watches }}
- --in-cluster
{{- end }}
{{- with .share }}
- --share={{ join "," . }}
{{- end }}
{{- if .extender.enabled }}
- {{ printf "--steering-ttl=%s" .extender.steeringTTL | quote }}
{{- end }}
{{- with .tracing.endpoint }}
- {{ printf "--otlp-endpoint=%s" . | quote }}
{{- end }}
{{- range .extraArgs }}
- {{ quote . }}
{{- end }}
{{- end -}}
{{- end -}}

{{/* Takes the values. */}}
{{- define "stowage.catalogueArgs" -}}
{{- with .catalogue.builtIn }}
- --catalogue={{ . }}
{{- end }}
{{- if or .catalogue.configMapName .catalogue.volume }}
- --filename=/etc/stowage/catalogue
{{- end }}
{{- end -}}
