cmake_minimum_required(VERSION 3.16)
project(fuselane_from_cpp LANGUAGES CXX)

find_package(fuselane 0.1 REQUIRED)

add_executable(example main.cc)
target_compile_features(example PRIVATE cxx_std_20)
target_link_libraries(example PRIVATE fuselane::fuselane)
