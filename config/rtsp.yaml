# Features and tracks from a network camera, decoded on the CPU. On a Jetson, start from
# jetson-decoder.yaml. H.264 needs the packages gstreamer1.0-libav and gstreamer1.0-plugins-bad.
name: rtsp
stages:
  camera:
    type: gstreamer
    # Put in your camera's address. `latency` is in ms, and is 200 if left out.
    pipeline: >
      rtspsrc location=rtsp://192.0.2.10:554/stream protocols=tcp latency=0
      ! application/x-rtp,media=video ! decodebin
    size: 1280x720   # what the camera sends
  # A video file instead is played once, and without a drop:
  # camera: {type: gstreamer, pipeline: filesrc location=clip.mp4 ! decodebin}
  features: {type: orb, input: camera}
  tracks:   {type: match, input: features}
publish: [camera.left, features, tracks]
