apiVersion: v1
kind: Service
metadata:
  {{- include "stowage.metadata" . | nindent 2 }}
    app.kubernetes.io/component: api
spec:
  selector:
    {{- include "stowage.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.ports.grpc }}, targetPort: grpc}
    - {name: http, port: {{ .Values.ports.http }}, targetPort: http}
---
# Its name resolves to every ready replica, so that a client can balance calls and not just connections.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stowage.name" . }}-headless
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stowage.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "stowage.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.ports.grpc }}, targetPort: grpc}
{{- if .Values.extender.enabled }}
---
# A replica remembers where it has just sent pods, so kube-scheduler must keep to one.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stowage.name" . }}-extender
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "stowage.labels" . | nindent 4 }}
spec:
  {{- with .Values.extender.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  sessionAffinity: ClientIP
  selector:
    {{- include "stowage.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.ports.http }}, targetPort: http}
{{- end }}
