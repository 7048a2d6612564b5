image_width: 1280
image_height: 720
camera_matrix:
  rows: 3
  cols: 3
  data: [700, 0, 642, 0, 701, 358, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.05, 0.001, -0.002, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.999239495, -0.013595829, -0.036545664, 0.013412132, 0.999896181, -0.005266998, 0.03661348, 0.004772837, 0.999318104]
projection_matrix:
  rows: 3
  cols: 4
  data: [668.351844946, 0, 683.558670044, 0, 0, 668.351844946, 361.186141968, 0, 0, 0, 1, 0]
