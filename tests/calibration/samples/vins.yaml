%YAML:1.0
cam0_calib: "vins-left.yaml"
cam1_calib: "vins-right.yaml"
estimate_extrinsic: 0
body_T_cam0: !!opencv-matrix
  data: [1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
body_T_cam1: !!opencv-matrix
  data: [0.999787509, 0.004899567, 0.020023249, 1.119929555,
         -0.005099558, 0.999937503, 0.009949127, -0.001631783,
         -0.019973251, -0.010049123, 0.999750011, -0.004386241,
         0, 0, 0, 1]
