FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
# The builder has no repository to tell the version from, so `make image` passes it.
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X github.com/dm-gateway/gateway/internal/cli.version=$VERSION" -o bin/gateway ./cmd/gateway

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates python3 python3-jinja2 python3-six python3-yaml \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --home-dir /data --create-home gateway
COPY --from=build /src/bin/gateway /usr/local/bin/gateway
ENV PORT=8080 XDG_DATA_HOME=/data GATEWAY_PYTHON=/usr/bin/python3
USER 65532
EXPOSE 8080
ENTRYPOINT ["gateway"]
CMD ["serve"]
