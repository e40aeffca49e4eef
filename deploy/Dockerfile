# From the repository's root: docker build -f deploy/Dockerfile -t stowage:0.1.0 .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /stowage ./cmd/stowage

FROM scratch
# For a trace collector that has a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /stowage /
USER 65532:65532
EXPOSE 7411 7412
ENTRYPOINT ["/stowage"]
