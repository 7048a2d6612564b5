saccade_tests()
