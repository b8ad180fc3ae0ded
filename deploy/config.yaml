# Both daemons read this file, as /etc/weir/config.yaml. docs/configuration.md lists the keys.
jobmanager:
  rpc:
    address: jobmanager
    port: 6123
  bind-host: 0.0.0.0

taskmanager:
  bind-host: 0.0.0.0
  numberOfTaskSlots: 2

execution:
  checkpointing:
    dir: /data/checkpoints
    savepoint-dir: /data/savepoints
