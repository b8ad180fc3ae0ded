# A job manager and two task managers that share one volume. See docs/deployment.md.
version: "3.9"

x-weir: &weir
  image: weir
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    WEIR_TOKEN: ${WEIR_TOKEN:?set WEIR_TOKEN to a secret of your choice}
  volumes:
    - data:/data
    - ./config.yaml:/etc/weir/config.yaml:ro
  restart: unless-stopped

services:
  jobmanager:
    <<: *weir
    command: [weir-jobmanager, --config, /etc/weir/config.yaml]
    ports:
      - "127.0.0.1:6123:6123"
    healthcheck:
      test: [CMD, weir, list]
      interval: 10s

  taskmanager:
    <<: *weir
    command: [weir-taskmanager, --config, /etc/weir/config.yaml]
    depends_on:
      - jobmanager
    deploy:
      replicas: 2

volumes:
  data:
