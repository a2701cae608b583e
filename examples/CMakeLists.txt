# After eval "$(fourtop env)":  cmake -S examples -B build/mine && cmake --build build/mine
cmake_minimum_required(VERSION 3.22)
project(my_analysis CXX)

find_package(fourtop REQUIRED)
add_executable(my_analysis root_macro.C)
target_link_libraries(my_analysis PRIVATE fourtop::dataframe)
