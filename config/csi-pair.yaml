# Two CSI cameras on a Jetson, through its image processor. Untried on a Jetson.
name: csi
stages:
  left:
    type: gstreamer
    pipeline: >
      nvarguscamerasrc sensor-id=0 ! video/x-raw(memory:NVMM),width=1280,height=720,framerate=60/1
      ! nvvidconv ! video/x-raw,format=NV12
  right:
    type: gstreamer
    pipeline: >
      nvarguscamerasrc sensor-id=1 ! video/x-raw(memory:NVMM),width=1280,height=720,framerate=60/1
      ! nvvidconv ! video/x-raw,format=NV12
  # Or past the image processor: no copy and the hardware's own times, but no automatic exposure.
  # left:  {type: v4l2, device: /dev/video0, size: 1280x720, fps: 60, controls: {exposure: 8000}}
  # right: {type: v4l2, device: /dev/video1, size: 1280x720, fps: 60, controls: {exposure: 8000}}

  rectify:
    type: rectify
    left: left
    right: right
    # Cameras without a common trigger may be half a frame apart, which spoils the depth of whatever
    # moves. With a trigger, make this 0.001.
    max_skew: 0.008
    # Made up: depth is wrong until you put your cameras' calibration in its place.
    calibration: calibration/placeholder-pair.yaml
  stereo:   {type: stereo, input: rectify, min_depth: 0.4}
  features: {type: orb, input: rectify.left}
  tracks:   {type: match, input: features}
# `saccade view` checks the rectified pair, and `saccade record` saves the raw one.
publish: [stereo.depth, features, tracks, rectify.left, rectify.right,
          rectify.raw_left, rectify.raw_right]
