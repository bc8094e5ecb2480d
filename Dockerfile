# docs/guides/install.md says how to run this image.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
ARG VERSION=
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /remit ./cmd/remit

# Agents' commands run in here, so build on this image to add the tools that they need.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home remit \
    && install -d -o remit -g remit -m 0700 /var/lib/remit
COPY --from=build /remit /usr/local/bin/remit
COPY LICENSE NOTICE /usr/share/doc/remit/
USER remit
WORKDIR /home/remit
ENV REMIT_HOME=/var/lib/remit/data REMIT_WORKSPACES=/var/lib/remit/workspaces REMIT_PUBLIC_URL=http://127.0.0.1:7420
VOLUME /var/lib/remit
EXPOSE 7420
HEALTHCHECK CMD ["curl", "-fsS", "http://127.0.0.1:7420/healthz"]
ENTRYPOINT ["tini", "--", "remit"]
CMD ["serve", "--addr", "0.0.0.0:7420"]
