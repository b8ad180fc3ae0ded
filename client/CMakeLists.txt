weir_library(printing printing LINKS weir_formats)
weir_library(embedded embedded CONTROL_PLANE LINKS weir_jobmanager weir_taskmanager)
weir_library(commands commands CONTROL_PLANE LINKS weir_embedded weir_printing weir_program)
weir_program(weir weir_commands)
