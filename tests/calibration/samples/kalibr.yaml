cam0:
  camera_model: pinhole
  intrinsics: [700, 701, 642, 358]
  distortion_model: radtan
  distortion_coeffs: [-0.2, 0.05, 0.001, -0.002]
  resolution: [1280, 720]
cam1:
  camera_model: pinhole
  intrinsics: [702, 703, 637, 363]
  distortion_model: radtan
  distortion_coeffs: [-0.21, 0.06, -0.001, 0.003]
  resolution: [1280, 720]
  T_cn_cnm1:
  - [0.999787509, -0.005099558, -0.019973251, -0.12]
  - [0.004899567, 0.999937503, -0.010049123, 0.001]
  - [0.020023249, 0.009949127, 0.999750011, 0.002]
  - [0, 0, 0, 1]
cam2:
  camera_model: omni
  intrinsics: [1.7, 900, 900, 640, 360]
