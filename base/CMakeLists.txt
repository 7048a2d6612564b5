saccade_folder()
target_link_libraries(saccade_base PUBLIC m Threads::Threads)
