image_width: 1280
image_height: 720
camera_matrix:
  rows: 3
  cols: 3
  data: [702, 0, 637, 0, 703, 363, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.21, 0.06, -0.001, 0.003, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.999826434, -0.008331887, -0.016663774, 0.008415452, 0.999952333, 0.004950967, 0.016621729, -0.005090341, 0.999848892]
projection_matrix:
  rows: 3
  cols: 4
  data: [668.351844946, 0, 683.558670044, -80.216144182, 0, 668.351844946, 361.186141968, 0, 0, 0, 1, 0]
