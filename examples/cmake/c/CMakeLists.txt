cmake_minimum_required(VERSION 3.16)
project(fuselane_from_c LANGUAGES C)

find_package(fuselane 0.1 REQUIRED)

add_executable(example main.c)
target_compile_features(example PRIVATE c_std_99)
target_link_libraries(example PRIVATE fuselane::fuselane)
