# weir_fuzzer(NAME LIBRARY...) makes the libFuzzer program NAME_fuzzer. Without the fuzz preset it
# is only compiled, so that it keeps up with the code.
function(weir_fuzzer name)
  if(WEIR_SANITIZERS MATCHES fuzzer)
    add_executable(${name}_fuzzer ${name}_fuzzer.cc)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cc)
    add_dependencies(unit_tests ${name}_fuzzer)
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
endfunction()

weir_fuzzer(sql weir_sql)
weir_fuzzer(csv weir_test_support weir_formats)
weir_fuzzer(frame weir_test_support weir_exchange)
