# A small image with the static kdag binary, for a CI job or a pod:
#
#   docker build --build-arg VERSION=v1.2.3 -t kdag .
#
# It has no shell, git, helmfile or sops. If your input needs one of them, copy /usr/local/bin/kdag into an image that has it.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X kdag.dev/kdag/internal/app/cli.releaseVersion=$VERSION" -o /out/kdag ./cmd/kdag

# This base has CA certificates, /tmp, and a home folder for the cache of charts.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/kdag /usr/local/bin/kdag
COPY LICENSE /usr/share/doc/kdag/LICENSE
# The user is a number, so that a pod's runAsNonRoot can check it.
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["/usr/local/bin/kdag"]
CMD ["--help"]
