# The pipeline whose results must be the same on every processor.
name: every
backend: cpu
wait_for_readers: 1
stages:
  camera:  {type: synthetic, size: 320x200, fps: 0, frames: 3}
  rectify: {type: rectify, input: camera, calibration: every_stage_camchain.yaml}
  small:   {type: convert, input: rectify.left, size: 271x163}
  stereo:  {type: stereo, input: rectify}
  cloud:   {type: cloud, input: stereo}
  orb:     {type: orb, input: rectify.left}
  orb2:    {type: orb, input: rectify.right}
  sift:    {type: sift, input: small}
  tracks:  {type: match, input: sift, verify: fundamental}
  pairs:   {type: match, left: orb, right: orb2}
publish: [rectify, stereo, stereo.confidence, cloud, orb, sift, tracks, pairs]
