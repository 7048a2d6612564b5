%YAML:1.0
---
model_type: PINHOLE
camera_name: camera
image_width: 1280
image_height: 720
distortion_parameters: {k1: -0.21, k2: 0.06, p1: -0.001, p2: 0.003}
projection_parameters: {fx: 702, fy: 703, cx: 637, cy: 363}
