# What find_package(Weir) gives:
#   Weir::Api       the headers, for a library of functions or a job that goes to a cluster
#   Weir::Embedded  those and libweir.so, for a program that runs its job itself
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(weir_package_headers INTERFACE)
set_target_properties(weir_package_headers PROPERTIES EXPORT_NAME Api)
target_compile_features(weir_package_headers INTERFACE cxx_std_20)
target_include_directories(weir_package_headers INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(WEIR_SANITIZERS)
  target_compile_options(weir_package_headers INTERFACE -fsanitize=${WEIR_SANITIZERS})
  target_link_options(weir_package_headers INTERFACE -fsanitize=${WEIR_SANITIZERS})
endif()
install(TARGETS weir_package_headers EXPORT Weir COMPONENT development)

if(TARGET weir_shared)
  set_target_properties(weir_shared PROPERTIES
    EXPORT_NAME Embedded
    OUTPUT_NAME weir
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_libraries(weir_shared INTERFACE weir_package_headers)
  target_compile_definitions(weir_shared INTERFACE WEIR_EMBEDDED)
  install(TARGETS weir_shared EXPORT Weir LIBRARY COMPONENT development)
  if(WEIR_SANITIZERS MATCHES thread)
    # ThreadSanitizer takes its suppressions from the program, not from a library.
    install(TARGETS weir_tsan EXPORT Weir OBJECTS DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT development)
    target_link_libraries(weir_shared INTERFACE $<INSTALL_INTERFACE:$<TARGET_OBJECTS:Weir::weir_tsan>>)
  endif()
endif()

foreach(folder ${WEIR_HEADER_FOLDERS})
  install(DIRECTORY ${folder}/ TYPE INCLUDE COMPONENT development OPTIONAL)
endforeach()

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)
install(EXPORT Weir FILE WeirConfig.cmake NAMESPACE Weir:: DESTINATION ${destination} COMPONENT development)
write_basic_package_version_file(WeirConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/WeirConfigVersion.cmake DESTINATION ${destination} COMPONENT development)
