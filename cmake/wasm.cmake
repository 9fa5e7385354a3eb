# Emscripten links shared memory only together with its JavaScript, which we then leave unused. Linking at
# -O2 keeps the names of the imports and exports, which -O3 would shorten to match that file.
# Binaryen would merge all of a kernel's tiles into one function, whose registers V8 then allocates badly.
function(add_wasm_module name)
  add_executable(${name} bindings/wasm.cc bindings/session.cc)
  target_link_libraries(${name} PRIVATE fuselane_engine)
  target_link_options(${name} PRIVATE
    -O2 -msimd128 ${ARGN} --no-entry -fwasm-exceptions -sFILESYSTEM=0 -sSHARED_MEMORY -sIMPORTED_MEMORY
    -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=4MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=512KB
    -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=16
    -sEXPORTED_FUNCTIONS=_malloc,_free,__emscripten_stack_restore)
endfunction()

add_wasm_module(fuselane-simd)
add_kernels(fuselane-simd NAME simd128 NAMESPACE baseline HIGHWAY HWY_WASM)

add_wasm_module(fuselane-relaxed -mrelaxed-simd)
add_kernels(fuselane-relaxed NAME relaxed-simd NAMESPACE baseline HIGHWAY HWY_WASM FLAGS -mrelaxed-simd)

# A module of its own, so that a page without WebGPU does not download the executor.
add_wasm_module(fuselane-webgpu)
target_sources(fuselane-webgpu PRIVATE bindings/gpu_session.cc)
target_compile_definitions(fuselane-webgpu PRIVATE FL_GPU)
target_link_libraries(fuselane-webgpu PRIVATE kernels_simd128 fuselane_gpu)
