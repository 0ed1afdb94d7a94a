# docker build -t localhost/weft:0.1.0 .                          the weft binary alone
# docker build -t localhost/weft-python:0.1.0 --target python .   with a shell and Python, for Streaming
ARG GO_IMAGE=golang:1.26
ARG PYTHON_IMAGE=python:3.13-slim

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /rootfs/usr/local/bin/weft \
        -ldflags "-s -X github.com/weftmr/weft/internal/cli.release=$VERSION" ./cmd/weft && \
    install -D -m 644 -t /rootfs/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt && \
    install -d -m 1777 /rootfs/tmp

FROM $PYTHON_IMAGE AS python
COPY --from=build /rootfs/usr/local/bin/weft /usr/local/bin/weft
ENV HOME=/tmp
USER 65532:65532
ENTRYPOINT ["weft"]

FROM scratch AS minimal
COPY --from=build /rootfs/ /
ENV HOME=/tmp PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["weft"]
