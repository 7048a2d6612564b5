# A USB stereo camera that sends both eyes side by side in one frame.
#   saccade doctor                          lists its names, modes and controls
#   saccade doctor config/usb-stereo.yaml   tries it
name: usb
stages:
  camera:
    type: v4l2
    device: /dev/video0   # better: its name in /dev/v4l/by-id, which never changes
    size: 2560x720        # of the whole frame
    fps: 30               # MJPEG is chosen if plain pixels cannot keep up
    layout: side-by-side
    # controls: {exposure: 100, gain: 16}   # USB cameras count exposure in 0.1 ms
  # The calibration is made up: depth is wrong until you put your camera's in its place.
  rectify:  {type: rectify, input: camera, calibration: calibration/placeholder-pair.yaml}
  stereo:   {type: stereo, input: rectify, min_depth: 0.4}
  features: {type: orb, input: rectify.left}
  tracks:   {type: match, input: features}
# `saccade view` checks the rectified pair, and `saccade record` saves the camera's.
publish: [stereo.depth, features, tracks, rectify.left, rectify.right, camera.left, camera.right]
