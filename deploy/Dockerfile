# Build from the top of the repository: docker build -f deploy/Dockerfile -t weir .

FROM debian:12-slim AS build
WORKDIR /weir
COPY cmake cmake
RUN sh cmake/install-packages.sh build
COPY . .
RUN make

FROM debian:12-slim
COPY cmake/install-packages.sh cmake/debian-packages.txt /tmp/packages/
RUN sh /tmp/packages/install-packages.sh run \
    && rm -rf /tmp/packages /var/lib/apt/lists/* \
    && useradd --create-home --uid 9999 weir \
    && install -d -o weir -g weir /data
COPY --from=build /weir/build/bin/ /usr/local/bin/
COPY deploy/config.yaml /etc/weir/config.yaml
USER weir
WORKDIR /data
CMD ["weir", "--help"]
