# A RealSense D400's own depth, aligned to its colour and as a point cloud, without librealsense.
# Untried on a real one. `saccade doctor` shows which node has Z16 and which has the colour camera;
# their names in /dev/v4l/by-path never change.
name: realsense
stages:
  # depth_unit is the camera's "depth units": 1 mm as a D435 or D455 comes, 0.1 mm on a D405.
  depth: {type: v4l2, device: /dev/video0, size: 848x480, fps: 30, format: Z16, depth_unit: 0.001}
  color: {type: v4l2, device: /dev/video4, size: 1280x720, fps: 30, format: YUYV}
  # The infrared pair, for a `stereo` stage of your own:
  # infrared: {type: v4l2, device: /dev/video2, size: 848x480, fps: 30, format: Y8I}

  # The calibration is made up: put in what `rs-enumerate-devices -c` prints for these two sizes.
  # It prints the rotation row by row, and the file takes it column by column.
  aligned:
    type: align
    depth: depth.depth
    color: color.color
    max_skew: 0.016   # half a frame
    calibration: calibration/placeholder-realsense.json
  cloud:
    type: cloud
    depth: aligned.depth
    color: color.color
    max_skew: 0.016
    decimation: 2
publish: [color.color, aligned.depth, cloud, depth.depth]
