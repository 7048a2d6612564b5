# A USB ZED as a plain camera, without its SDK. Untried on a real one.
name: zed
stages:
  camera: {type: v4l2, device: /dev/video0, size: 2560x720, fps: 60, format: YUYV, layout: side-by-side}
  # The calibration is made up: depth is wrong until you put your camera's SN<serial>.conf in its
  # place. Stereolabs' tools download that file; the part for the size above is picked from it.
  rectify:  {type: rectify, input: camera, calibration: calibration/placeholder-zed.conf}
  stereo:   {type: stereo, input: rectify, min_depth: 0.6}
  features: {type: orb, input: rectify.left}
  tracks:   {type: match, input: features}
# `saccade view` checks the rectified pair, and `saccade record` saves the camera's.
publish: [stereo.depth, features, tracks, rectify.left, rectify.right, camera.left, camera.right]
