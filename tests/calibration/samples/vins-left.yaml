%YAML:1.0
---
model_type: PINHOLE
camera_name: camera
image_width: 1280
image_height: 720
distortion_parameters: {k1: -0.2, k2: 0.05, p1: 0.001, p2: -0.002}
projection_parameters: {fx: 700, fy: 701, cx: 642, cy: 358}
