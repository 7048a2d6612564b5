# Made up: near enough to the synthetic camera to leave something to match.
cam0:
  camera_model: pinhole
  intrinsics: [240.1, 240.3, 159.2, 99.7]
  distortion_model: radtan
  distortion_coeffs: [-0.02, 0.004, 0.0001, -0.0002]
  resolution: [320, 200]
cam1:
  camera_model: pinhole
  intrinsics: [240.2, 240.2, 159.6, 99.6]
  distortion_model: radtan
  distortion_coeffs: [-0.021, 0.003, 0.0002, 0.0001]
  resolution: [320, 200]
  T_cn_cnm1: [[0.9999995, 0, 0.001, -0.12], [0, 1, 0, 0.0001], [-0.001, 0, 0.9999995, 0], [0, 0, 0, 1]]
