# The examples, and the users' code of tests. tests/cluster/user_code.py builds it against an installed Weir.
cmake_minimum_required(VERSION 3.25)
project(WeirUserCode LANGUAGES CXX)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
# Warnings in Weir's headers count too.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)

add_subdirectory(../../examples examples)
file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(project ${projects})
  cmake_path(GET project PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
