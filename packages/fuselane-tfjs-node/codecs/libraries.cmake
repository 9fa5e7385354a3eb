# The libraries, with only what the codecs call. Their own builds would take minutes under Emscripten: they
# probe the compiler, and make tools, encoders and 12-bit variants.

# add_c_library(NAME FOLDER STEM...) compiles FOLDER/STEM.c.
function(add_c_library name folder)
  list(TRANSFORM ARGN REPLACE ".+" "${folder}/\\0.c" OUTPUT_VARIABLE files)
  add_library(${name} STATIC ${files})
  target_compile_options(${name} PRIVATE -w)
  target_include_directories(${name} SYSTEM PUBLIC ${folder} ${PROJECT_BINARY_DIR}/${name})
endfunction()

# ---- libjpeg-turbo

set(jpeg_root ${SOURCES}/turbojpeg-sys/libjpeg-turbo)
add_c_library(jpeg ${jpeg_root}/src
  jaricom jcapimin jcapistd jccoefct jccolor jcdctmgr jcdiffct jchuff jcinit jclhuff jclossls jcmainct jcmarker
  jcmaster jcomapi jcparam jcphuff jcprepct jcsample jdapimin jdapistd jdarith jdcoefct jdcolor jddctmgr
  jddiffct jdhuff jdinput jdlhuff jdlossls jdmainct jdmarker jdmaster jdmerge jdphuff jdpostct jdsample jerror
  jfdctflt jfdctfst jfdctint jidctflt jidctfst jidctint jidctred jmemmgr jmemnobs jpeg_nbits jquant1 jquant2
  jutils)
target_compile_definitions(jpeg PRIVATE NO_GETENV NO_PUTENV)

block()
  file(STRINGS ${jpeg_root}/CMakeLists.txt line REGEX "^set\\(VERSION ")
  string(REGEX MATCH "[0-9.]+" VERSION "${line}")
  set(LIBJPEG_TURBO_VERSION_NUMBER 0)
  set(JPEG_LIB_VERSION 62)
  set(D_ARITH_CODING_SUPPORTED 1)
  set(HAVE_BUILTIN_CTZL 1)
  set(INLINE "inline __attribute__((always_inline))")
  set(THREAD_LOCAL __thread)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  configure_file(${jpeg_root}/simd/arm/neon-compat.h.in jpeg/neon-compat.h)
  # WebAssembly compiles the files that it has no vector routines for against the plain headers.
  foreach(folder jpeg-plain jpeg)
    foreach(header jconfig.h jconfigint.h jversion.h)
      configure_file(${jpeg_root}/src/${header}.in ${folder}/${header})
    endforeach()
    set(WITH_SIMD 1)
  endforeach()

  # jpeg.cc refuses deeper samples before any of these is called, so they need only link.
  file(READ ${jpeg_root}/src/jpegint.h declarations)
  string(REGEX MATCHALL "j1[26]init_[a-z0-9_]+" deep "${declarations}")
  list(TRANSFORM deep REPLACE "j1[26](.+)" "\\0=j\\1")
  set_property(SOURCE ${jpeg_root}/src/jcinit.c ${jpeg_root}/src/jdmaster.c ${jpeg_root}/src/jdapistd.c
    PROPERTY COMPILE_DEFINITIONS ${deep})
endblock()

set(simd ${jpeg_root}/simd)
if(EMSCRIPTEN)
  target_sources(jpeg PRIVATE neon/dispatch.c
    ${simd}/arm/jdcolor-neon.c ${simd}/arm/jdsample-neon.c ${simd}/arm/jidctfst-neon.c)
  target_include_directories(jpeg PRIVATE neon)
  # The routines that dispatch.c lacks are named, but never chosen.
  set_property(SOURCE ${jpeg_root}/src/jddctmgr.c PROPERTY COMPILE_DEFINITIONS jsimd_idct_2x2=jpeg_idct_2x2
    jsimd_idct_4x4=jpeg_idct_4x4 jsimd_idct_islow=jpeg_idct_islow jsimd_idct_float=jpeg_idct_float)
  set_property(SOURCE ${jpeg_root}/src/jdcolor.c PROPERTY COMPILE_DEFINITIONS
    jsimd_ycc_rgb565_convert=jsimd_ycc_rgb_convert)
  file(GLOB plain ${jpeg_root}/src/j[cf]*.c ${jpeg_root}/src/jdmerge.c ${jpeg_root}/src/jpeg_nbits.c)
  set_property(SOURCE ${plain} PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/jpeg-plain)
else()
  enable_language(ASM_NASM)
  file(GLOB assembly ${simd}/x86_64/*.asm)
  # The others include these.
  list(FILTER assembly EXCLUDE REGEX "ext-[a-z0-9]+\\.asm$")
  add_library(jpeg_assembly OBJECT ${assembly})
  set_property(TARGET jpeg_assembly PROPERTY COMPILE_OPTIONS -DELF -DPIC -D__x86_64__)
  target_include_directories(jpeg_assembly PRIVATE ${simd}/nasm ${simd}/x86_64)
  target_sources(jpeg PRIVATE ${simd}/x86_64/jsimd.c $<TARGET_OBJECTS:jpeg_assembly>)
endif()

# ---- libpng and zlib

set(zlib_root ${SOURCES}/libz-sys/src/zlib)
add_c_library(zlib ${zlib_root} adler32 crc32 deflate inffast inflate inftrees trees zutil)

set(png_root ${SOURCES}/sdl3-image-src/SDL_image/external/libpng)
add_c_library(png ${png_root}
  png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans pngwio pngwrite pngwtran pngwutil
  intel/intel_init intel/filter_sse2_intrinsics)
target_link_libraries(png PRIVATE zlib)
# Errors leave through our handler, and there are no files.
file(READ ${png_root}/scripts/pnglibconf.h.prebuilt png_options)
string(REGEX REPLACE "#define PNG_(SETJMP|STDIO|CONSOLE_IO|SIMPLIFIED|PROGRESSIVE|READ_QUANTIZE)_[A-Z_]+" ""
  png_options "${png_options}")
file(CONFIGURE OUTPUT png/pnglibconf.h CONTENT "${png_options}" @ONLY)
target_compile_definitions(png PRIVATE PNG_INTEL_SSE)

# ---- libwebp

set(webp_root ${SOURCES}/libwebp-sys/vendor)
set(webp_dsp alpha_processing dec filters lossless rescaler upsampling yuv)
list(TRANSFORM webp_dsp PREPEND dsp/)
list(TRANSFORM webp_dsp APPEND _sse2 OUTPUT_VARIABLE webp_sse2)
add_c_library(webp ${webp_root}/src ${webp_dsp} ${webp_sse2} dsp/cpu dsp/dec_clip_tables
  dec/alpha_dec dec/buffer_dec dec/frame_dec dec/io_dec dec/quant_dec dec/tree_dec dec/vp8_dec dec/vp8l_dec
  dec/webp_dec demux/anim_decode demux/demux utils/bit_reader_utils utils/color_cache_utils utils/huffman_utils
  utils/palette utils/quant_levels_dec_utils utils/random_utils utils/rescaler_utils utils/thread_utils
  utils/utils)
target_include_directories(webp PRIVATE ${webp_root})
target_compile_definitions(webp PRIVATE WEBP_REDUCE_SIZE WEBP_REDUCE_CSP)
if(NOT EMSCRIPTEN)
  # For the lock around its tables of functions, which worker threads may fill at the same time.
  target_compile_definitions(webp PRIVATE WEBP_USE_THREAD)
  target_link_options(webp INTERFACE -pthread)
endif()

# ---- Wuffs

set(wuffs_root ${SOURCES}/wuffs-sys/vendor/wuffs/release/c)
add_c_library(wuffs ${wuffs_root} wuffs-v0.3)
target_compile_definitions(wuffs PRIVATE WUFFS_IMPLEMENTATION WUFFS_CONFIG__MODULES
  WUFFS_CONFIG__MODULE__BASE__CORE WUFFS_CONFIG__MODULE__BASE__INTERFACES WUFFS_CONFIG__MODULE__BASE__PIXCONV
  WUFFS_CONFIG__MODULE__GIF WUFFS_CONFIG__MODULE__LZW)
