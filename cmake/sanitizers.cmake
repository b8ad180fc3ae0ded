set(WEIR_SANITIZERS "" CACHE STRING "The argument of -fsanitize, if any")

if(WEIR_SANITIZERS)
  # NDEBUG, because the layout of some Abseil types must be that of Debian's libraries.
  add_compile_options(-Og -g1 -DNDEBUG -fsanitize=${WEIR_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WEIR_SANITIZERS})
  set(WEIR_ALLOCATOR "")  # A sanitizer brings its own.
  set(WEIR_LESS_OPTIMIZED -O0)
else()
  set(WEIR_ALLOCATOR mimalloc)
  set(WEIR_LESS_OPTIMIZED $<$<CONFIG:Release>:-O1>)
endif()
