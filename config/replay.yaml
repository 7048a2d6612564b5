# Depth, features and tracks from a data set or a recording:
#   saccade run config/replay.yaml --set camera.path=MH_01_easy
name: replay
# wait_for_readers: 1   # start when a reader has come, and let it miss no frame
stages:
  camera:
    type: dataset
    # A EuRoC or KITTI folder as it was unpacked, or one that `saccade record` wrote.
    path: sample-recording   # three frames of the demo's scene
    # As fast as the pipeline goes, and without a drop. `recorded` keeps time as a camera does.
    pace: fastest
    loop: false
    # cameras: [image_2, image_3]   # KITTI's colour pair
  # For folders of images that come with neither times nor calibration:
  # camera: {type: images, left: left/, right: right/, fps: 20}

  # The data set's own calibration is used, unless `calibration` names another.
  rectify:  {type: rectify, input: camera}
  stereo:   {type: stereo, input: rectify}
  features: {type: orb, input: rectify.left}
  tracks:   {type: match, input: features}
publish: [stereo.depth, features, tracks, rectify.left, rectify.right]
