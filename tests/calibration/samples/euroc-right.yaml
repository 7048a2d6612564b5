sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [-0.019973251, -0.010049123, 0.999750011, 0.295613759,
         -0.999787509, -0.004899567, -0.020023249, -0.059929555,
         0.005099558, -0.999937503, -0.009949127, 0.101631783,
         0, 0, 0, 1]
resolution: [1280, 720]
camera_model: pinhole
intrinsics: [702, 703, 637, 363]
distortion_model: radial-tangential
distortion_coefficients: [-0.21, 0.06, -0.001, 0.003]
