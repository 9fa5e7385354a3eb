# The picture codecs, as a Node addon for Linux x64 or as WebAssembly. scripts/lib/codecs.mjs runs this.
cmake_minimum_required(VERSION 3.25)
# The compilers are the pinned ones, and Emscripten takes seconds to link a trial program.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(fuselane_codecs LANGUAGES C CXX)

set(SOURCES "" CACHE PATH "The folder of the unpacked crates")
cmake_path(SET repository NORMALIZE "${PROJECT_SOURCE_DIR}/../../..")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_MESSAGE NEVER)

add_compile_options(-O2 -DNDEBUG -fvisibility=hidden -ffunction-sections -fdata-sections)
if(EMSCRIPTEN)
  add_compile_options(-msimd128 -fno-exceptions)
  # emcc takes longer to start than most of the libraries' files take to compile, so they go straight to its
  # clang. With the two macros, Emscripten's headers give libpng and libwebp their SSE2.
  execute_process(COMMAND ${CMAKE_C_COMPILER} --cflags
    OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "<CMAKE_C_COMPILER>" "\"$ENV{CONDA_PREFIX}/bin/clang\" ${flags} -D__SSE__ -D__SSE2__"
    CMAKE_C_COMPILE_OBJECT "${CMAKE_C_COMPILE_OBJECT}")
else()
  # An error is an exception, which passes through the libraries' frames.
  add_compile_options(-fPIC -fexceptions)
endif()

include(libraries.cmake)

set(formats bmp.cc gif.cc jpeg.cc png.cc run.cc shared.cc webp.cc)
if(EMSCRIPTEN)
  add_executable(codecs ${formats} wasm.cc)
  set_target_properties(codecs PROPERTIES SUFFIX .out)
  # A bare link is the linker's own output, with no JavaScript and no Binaryen. At -O0 it takes the C library
  # that comes prebuilt with Emscripten, where any other would be compiled first.
  target_link_options(codecs PRIVATE
    -O0 --oformat=bare -Wno-experimental --no-entry -sFILESYSTEM=0 -sSTACK_OVERFLOW_CHECK=0
    -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=1MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=256KB LINKER:--strip-all)
  install(FILES $<TARGET_FILE:codecs> DESTINATION . RENAME codecs.wasm)
  include(licenses.cmake)
else()
  add_library(codecs MODULE ${formats} addon.cc)
  set_target_properties(codecs PROPERTIES PREFIX "" SUFFIX .node SKIP_BUILD_RPATH ON)
  target_include_directories(codecs SYSTEM PRIVATE ${repository}/node_modules/node-api-headers/include)
  target_compile_definitions(codecs PRIVATE NAPI_VERSION=8)
  # Nothing but the addon's entry is visible, so these libraries cannot meet Node's zlib or canvas's libjpeg.
  # Without its configuration, conda's clang adds no search path into its own environment.
  file(GLOB sysroot "$ENV{CONDA_PREFIX}/x86_64-conda-linux-gnu/sysroot")
  target_link_options(codecs PRIVATE
    --no-default-config --sysroot=${sysroot} -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL
    LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,noexecstack LINKER:--strip-debug)
  install(TARGETS codecs DESTINATION linux-x64)
endif()
target_include_directories(codecs PRIVATE ${repository}/src)
# Parsing the standard library is most of the time that a file takes to compile.
target_precompile_headers(codecs PRIVATE <algorithm> <memory> <span>)
target_compile_options(codecs PRIVATE -Wall -Wextra)
target_link_libraries(codecs PRIVATE jpeg png webp wuffs)
