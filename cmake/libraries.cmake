# Getting at libraries of which only the headers are needed.

# Links a library's headers into a folder of their own, so that a cross build sees nothing else of the host's
# include folder. A link that is right stays, since a compiler may be reading through it.
function(link_headers from to)
  if(IS_SYMLINK "${to}")
    file(READ_SYMLINK "${to}" linked)
  endif()
  if(NOT "${linked}" STREQUAL "${from}")
    cmake_path(GET to PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
    file(CREATE_LINK "${from}" "${to}" SYMBOLIC)
  endif()
endfunction()

# Installs packages of conda-forge into `prefix`, if there is a program to do it with.
function(fetch_from_conda prefix)
  # These programs are often shell functions, with the real file named in a variable and not on PATH.
  find_program(conda NAMES micromamba mamba conda $ENV{MAMBA_EXE} $ENV{CONDA_EXE} NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  if(conda)
    list(GET ARGN -1 package)
    message(STATUS "Fetching ${package} with ${conda}")
    execute_process(COMMAND "${conda}" create -y -q -p "${prefix}" --override-channels -c conda-forge ${ARGN})
  endif()
endfunction()
