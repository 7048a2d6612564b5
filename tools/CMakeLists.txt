add_executable(learn_pattern learn_pattern.c leaves.c)
target_link_libraries(learn_pattern PRIVATE saccade_cuda m)
