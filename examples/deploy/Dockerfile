# From the repository's top: docker build -f examples/deploy/Dockerfile -t berth .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -ldflags '-s -w' -o /opt/berth/berth ./cmd/berth
ENV PULUMI_HOME=/opt/pulumi
RUN cli=$(/opt/berth/berth toolchain) && cp "$cli" "$(dirname "$cli")/pulumi-language-go" /opt/berth/ \
    && "$cli" plugin install resource aws 6.83.4 \
    && "$cli" plugin install resource azure-native 2.92.3 \
    && "$cli" plugin install resource kubernetes 4.24.0

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tini && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --create-home berth && install -d -o berth -m 0700 /var/lib/berth
COPY --from=build /opt/berth /opt/berth
COPY --from=build --chown=berth /opt/pulumi /opt/pulumi
ENV PATH=/opt/berth:$PATH PULUMI_HOME=/opt/pulumi PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true BERTH_DATA_DIR=/var/lib/berth
USER 65532
VOLUME /var/lib/berth
EXPOSE 8080
# Plugins outlive a killed CLI, and something must reap them.
ENTRYPOINT ["tini", "--", "berth"]
CMD ["serve"]
