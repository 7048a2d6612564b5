sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [0, 0, 1, 0.3,
         -1, 0, 0, 0.06,
         0, -1, 0, 0.1,
         0, 0, 0, 1]
resolution: [1280, 720]
camera_model: pinhole
intrinsics: [700, 701, 642, 358]
distortion_model: radial-tangential
distortion_coefficients: [-0.2, 0.05, 0.001, -0.002]
