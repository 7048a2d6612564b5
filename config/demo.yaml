# The demo: a synthetic stereo camera circles a courtyard. It needs no camera and no file.
#   saccade run config/demo.yaml
#   saccade view demo
name: demo
stages:
  camera:   {type: synthetic, size: 640x360, fps: 30}
  rectify:  {type: rectify, input: camera}
  stereo:   {type: stereo, input: rectify, disparities: 64}
  features: {type: orb, input: rectify.left, max_features: 1000}
  # The windows all look alike, so matches must be distinct and fit the camera's motion.
  tracks:   {type: match, input: features, ratio: 0.6, verify: fundamental}
publish: [stereo.depth, stereo.confidence, features, tracks, rectify.left, rectify.right]
