%YAML:1.0
Camera.type: "PinHole"
Camera.width: 1280
Camera.height: 720
Camera1.fx: 700
Camera1.fy: 701
Camera1.cx: 642
Camera1.cy: 358
Camera1.k1: -0.2
Camera1.k2: 0.05
Camera1.p1: 0.001
Camera1.p2: -0.002
Camera2.fx: 702
Camera2.fy: 703
Camera2.cx: 637
Camera2.cy: 363
Camera2.k1: -0.21
Camera2.k2: 0.06
Camera2.p1: -0.001
Camera2.p2: 0.003
Stereo.T_c1_c2: !!opencv-matrix
  rows: 4
  cols: 4
  dt: f
  data: [0.999787509, 0.004899567, 0.020023249, 0.119929555,
         -0.005099558, 0.999937503, 0.009949127, -0.001631783,
         -0.019973251, -0.010049123, 0.999750011, -0.004386241,
         0, 0, 0, 1]
