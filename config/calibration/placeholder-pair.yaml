# PLACEHOLDER, in Kalibr's form: two perfect lenses, 6 cm apart. No real camera is like this, so
# replace it with the files from your calibration tool.
cam0:
  camera_model: pinhole
  intrinsics: [700, 700, 639.5, 359.5]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [1280, 720]
cam1:
  camera_model: pinhole
  intrinsics: [700, 700, 639.5, 359.5]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [1280, 720]
  T_cn_cnm1:
  - [1, 0, 0, -0.06]
  - [0, 1, 0, 0]
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
