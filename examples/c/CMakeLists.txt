cmake_minimum_required(VERSION 3.18)
project(train C)

find_package(rushlight 0.1 REQUIRED)
add_executable(train train.c)
target_link_libraries(train PRIVATE rushlight::rushlight)
add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE rushlight::rushlight)
