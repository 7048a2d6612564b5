saccade_tests(saccade_drivers)
target_link_libraries(test_image_file PRIVATE jpeg png)
