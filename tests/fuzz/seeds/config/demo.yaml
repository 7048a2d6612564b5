name: demo
stages:
  camera:   {type: synthetic, size: 64x36, fps: 30}
  rectify:  {type: rectify, input: camera}
  stereo:   {type: stereo, input: rectify, disparities: 64}
  features: {type: orb, input: rectify.left, max_features: 1000}
  tracks:   {type: match, input: features}
publish: [stereo.depth, stereo.confidence, features, tracks, rectify.left, rectify.right]
