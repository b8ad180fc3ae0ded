weir_library(sql sql CONTROL_PLANE RECURSE LINKS weir_data)
weir_library(planner planner CONTROL_PLANE RECURSE
  LINKS weir_sql weir_aggregates weir_connectors weir_windows)
weir_library(session session CONTROL_PLANE LINKS weir_planner)
weir_library(checkpoints checkpoints CONTROL_PLANE LINKS weir_data weir_storage)
weir_library(scheduler scheduler CONTROL_PLANE
  LINKS weir_checkpoints weir_connectors Boost::headers spdlog::spdlog)
weir_library(jobmanager server CONTROL_PLANE LINKS weir_rpc weir_scheduler weir_session)
weir_program(weir-jobmanager weir_jobmanager weir_program)
