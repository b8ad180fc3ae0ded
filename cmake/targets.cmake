add_library(weir_options INTERFACE)
target_include_directories(weir_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(weir_options SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_options(weir_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers
  # GCC 12 reports overlapping copies inside std::string that cannot happen.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
target_link_libraries(weir_options INTERFACE Threads::Threads)

# Defined in every preset, so that it is linted.
add_library(weir_tsan OBJECT EXCLUDE_FROM_ALL
  tests/sanitizers/tsan_c11_threads.cc tests/sanitizers/tsan_grpc.cc)
set_target_properties(weir_tsan PROPERTIES CXX_VISIBILITY_PRESET default)
if(WEIR_SANITIZERS MATCHES thread)
  target_link_libraries(weir_options INTERFACE $<TARGET_OBJECTS:weir_tsan>)
  target_link_options(weir_options INTERFACE -rdynamic)
endif()

# weir_library(NAME FOLDER [CONTROL_PLANE] [RECURSE] [LINKS ...]) makes weir_NAME of a folder's
# sources. Code that no row passes through is CONTROL_PLANE, and is optimized less to build faster.
function(weir_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "CONTROL_PLANE;RECURSE" "" "LINKS")
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(weir_${name} STATIC ${sources})
  target_link_libraries(weir_${name} PUBLIC weir_options ${arg_LINKS})
  if(arg_CONTROL_PLANE)
    target_compile_options(weir_${name} PRIVATE ${WEIR_LESS_OPTIMIZED})
  endif()
endfunction()

# weir_program(NAME LIBRARY...) makes bin/NAME of the current folder's main.cc.
function(weir_program name)
  add_executable(${name} main.cc)
  target_compile_options(${name} PRIVATE ${WEIR_LESS_OPTIMIZED})
  target_link_libraries(${name} PRIVATE ${WEIR_ALLOCATOR} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()
