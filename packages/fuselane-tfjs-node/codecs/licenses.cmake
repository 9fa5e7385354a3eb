# Ships the licence of everything that is linked in.
function(install_license name file)
  install(FILES ${file} DESTINATION licenses RENAME ${name}.txt)
endfunction()

install_license(libjpeg-turbo ${jpeg_root}/LICENSE.md)
install_license(libjpeg-turbo-ijg ${jpeg_root}/README.ijg)
install_license(libpng ${png_root}/LICENSE)
install_license(zlib ${zlib_root}/LICENSE)
install_license(libwebp ${webp_root}/COPYING)
install_license(libwebp-patents ${webp_root}/PATENTS)
install_license(emscripten ${EMSCRIPTEN_ROOT_PATH}/LICENSE)
install_license(musl ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT)
install_license(llvm ${EMSCRIPTEN_ROOT_PATH}/system/lib/libcxx/LICENSE.TXT)

# Wuffs's crate has no licence file. Its source names the holder, and the same licence as ours.
file(STRINGS ${wuffs_root}/wuffs-v0.3.c holder REGEX "Copyright" LIMIT_COUNT 1)
string(REPLACE "// " "" holder "${holder}")
file(READ ${repository}/LICENSE apache)
file(CONFIGURE OUTPUT wuffs.txt CONTENT "${holder}\n\n${apache}" @ONLY)
install_license(wuffs ${PROJECT_BINARY_DIR}/wuffs.txt)
