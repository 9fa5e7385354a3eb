# Sets HIGHWAY_INCLUDE_DIR to a folder with Highway 1.4's headers: one that is here already, or conda-forge's.
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
set(highway_version 1.4)

function(is_wanted_highway result folder)
  set(version "")
  if(EXISTS "${folder}/hwy/base.h")
    file(STRINGS "${folder}/hwy/base.h" version REGEX "^#define HWY_(MAJOR|MINOR) ")
  endif()
  string(REGEX MATCHALL "[0-9]+" version "${version}")
  list(JOIN version . version)
  if(NOT version STREQUAL highway_version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(HIGHWAY_INCLUDE_DIR)
  set(is_wanted TRUE)
  is_wanted_highway(is_wanted "${HIGHWAY_INCLUDE_DIR}")
  if(NOT is_wanted)
    message(WARNING "${HIGHWAY_INCLUDE_DIR} does not hold Highway ${highway_version}. Looking elsewhere.")
    unset(HIGHWAY_INCLUDE_DIR CACHE)
  endif()
endif()

set(fetched "${PROJECT_BINARY_DIR}/libhwy")
set(highway_search hwy/highway.h VALIDATOR is_wanted_highway NO_CMAKE_FIND_ROOT_PATH
  HINTS "${PROJECT_SOURCE_DIR}/.toolchain/build/include" "$ENV{CONDA_PREFIX}/include" "${fetched}/include")
find_path(HIGHWAY_INCLUDE_DIR ${highway_search})
if(NOT HIGHWAY_INCLUDE_DIR)
  fetch_from_conda("${fetched}" --no-deps libhwy=${highway_version})
  find_path(HIGHWAY_INCLUDE_DIR ${highway_search})
endif()
if(NOT HIGHWAY_INCLUDE_DIR)
  message(FATAL_ERROR
    "Fuselane needs the headers of Highway ${highway_version}. None were found, and none could be fetched. Either\n"
    " - install micromamba, mamba or conda, and the build will fetch them from conda-forge, or\n"
    " - unpack Highway's ${highway_version} release from github.com/google/highway, and name the folder that holds "
    "hwy/: -DHIGHWAY_INCLUDE_DIR=FOLDER for CMake, or -C cmake.define.HIGHWAY_INCLUDE_DIR=FOLDER for pip.")
endif()
