# Man pages are made from the programs' help, so the two cannot disagree.
#
# install_man_page(PAGE TARGET SUMMARY SEE_ALSO [WORD...]) installs PAGE.1, from `TARGET WORD... --help`.
# That text begins with "Usage:" lines. A line such as "Options:" starts a section. An indented line
# is an item, with two spaces or more before its meaning, or under "Examples:" a command.
function(install_man_page page target summary see_also)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${page}.1)
  add_custom_command(OUTPUT ${file} DEPENDS ${target} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DPROGRAM=$<TARGET_FILE:${target}> "-DWORDS=${ARGN}"
            "-DSUMMARY=${summary}" "-DSEE_ALSO=${see_also}"
            "-DSOURCE=${PROJECT_NAME} ${PROJECT_VERSION}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_target(man_${page} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND ${PROGRAM} ${WORDS} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX MATCH "^Usage: ([^\n]*\n(       [^\n]*\n)*)\n?" usage "${text}")
  string(REGEX REPLACE "\n +" "\n.br\n" synopsis "${CMAKE_MATCH_1}")
  string(REPLACE "${usage}" "\n" text "${text}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")

  string(REGEX MATCH "\nExamples:\n((  [^\n]*\n)+)" examples "${text}")
  string(REGEX REPLACE "\n  " "\n" commands "\n${CMAKE_MATCH_1}")
  string(REPLACE "${examples}" "\nExamples:\n.EX${commands}.EE\n" text "${text}")

  string(REGEX REPLACE "\n    +" " " text "${text}")
  string(REGEX REPLACE "\n  (([^ \n]+ )*[^ \n]+)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" text "${text}")
  string(REGEX MATCHALL "\n[A-Z][a-z]+( [a-z]+)?:\n" headings "${text}")
  foreach(heading IN LISTS headings)
    string(REGEX REPLACE "[\n:]" "" name "${heading}")
    string(TOUPPER "${name}" name)
    string(REPLACE "\n${heading}" "\n.SH ${name}\n" text "${text}")
  endforeach()
  string(REPLACE "\n\n" "\n.PP\n" text "${text}")

  string(TIMESTAMP date "%Y-%m-%d" UTC)
  string(TOUPPER "${PAGE}" title)
  file(WRITE ${PAGE}.1 ".TH ${title} 1 ${date} \"${SOURCE}\"\n.SH NAME\n${PAGE} \\- ${SUMMARY}\n"
                       ".SH SYNOPSIS\n${synopsis}.SH DESCRIPTION${text}.SH SEE ALSO\n${SEE_ALSO}\n")
endif()
