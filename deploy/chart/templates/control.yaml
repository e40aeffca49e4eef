{{- if .Values.control.enabled -}}
{{- $part := list . "control" -}}
{{- $act := .Values.control.act -}}
{{- $rules := .Files.Get "control-rules.yaml" | fromYaml -}}
{{- $more := $act | ternary $rules.act (dict "cluster" list) -}}
{{- $own := concat (default list $more.own) (and $act .Values.control.nodeGroups | ternary $rules.nodeGroups.own list) -}}
{{ include "stowage.part.account" (dict "part" $part "cluster" (concat $rules.watch.cluster $more.cluster) "own" $own) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stowage.part.metadata" $part | nindent 2 }}
spec:
  replicas: {{ .Values.control.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "stowage.part.selector" $part | nindent 6 }}
  template:
    {{- include "stowage.part.pod" $part | nindent 4 }}
          args:
            - control
            - --in-cluster
            - --http-listen=:{{ .Values.control.ports.http }}
            - --log-level={{ .Values.logLevel }}
            {{- include "stowage.catalogueArgs" .Values | nindent 12 }}
            {{- if $act }}
            - --act
            - --namespace={{ .Release.Namespace }}
            - {{ printf "--max-hold=%s" .Values.control.maxHold | quote }}
            - --webhook-listen=:{{ .Values.control.ports.webhook }}
            - --webhook-cert=/etc/stowage/webhook/tls.crt
            - --webhook-key=/etc/stowage/webhook/tls.key
            {{- end }}
            {{- range .Values.control.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.control.ports.http }}}
            - {name: webhook, containerPort: {{ .Values.control.ports.webhook }}}
          {{- include "stowage.probes" . | nindent 10 }}
          resources: {{ toJson .Values.control.resources }}
          volumeMounts:
            {{- range $volume, $wanted := dict "catalogue" (or .Values.catalogue.configMapName .Values.catalogue.volume) "webhook" $act }}
            {{- if $wanted }}
            - {name: {{ $volume }}, mountPath: /etc/stowage/{{ $volume }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        {{- include "stowage.catalogueVolume" . | nindent 8 }}
        {{- if $act }}
        - name: webhook
          secret: {secretName: {{ include "stowage.part.name" $part }}, defaultMode: 288} # 0440
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "stowage.part.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "stowage.part.selector" $part | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.control.ports.http }}, targetPort: http}
    - {name: webhook, port: {{ .Values.control.ports.webhook }}, targetPort: webhook}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "stowage.part.metadata" $part | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "stowage.part.selector" $part | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    # A managed API server's address is not known. The webhook changes nothing by itself.
    - ports: [{port: webhook}]
    {{- with .Values.networkPolicy.httpFrom }}
    - {ports: [{port: http}], from: {{ toJson . }}}
    {{- end }}
  egress:
    {{- range .Values.networkPolicy.apiServerPorts }}
    - ports: [{port: {{ . }}}]
    {{- end }}
    {{- range .Values.networkPolicy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "stowage.part.metadata" $part | nindent 2 }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "stowage.part.selector" $part | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics}
{{- end }}
{{- if .Values.control.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stowage.part.metadata" (list . "panels") | nindent 2 }}
    grafana_dashboard: "1"
data:
  stowage-control.json: {{ .Files.Get "dashboards/control.json" | quote }}
{{- end }}
{{- end }}
