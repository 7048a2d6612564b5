saccade_tests()
target_link_libraries(test_image_file PRIVATE jpeg png)
