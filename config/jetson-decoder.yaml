# An H.264 network camera through a Jetson's hardware decoder. Untried on a Jetson.
name: decoder
stages:
  camera:
    type: gstreamer
    # Put in your camera's address. nvvidconv scales each frame and copies it out of NVMM memory.
    # For H.265, change both 264s. For a file, start with: filesrc location=clip.mp4 ! qtdemux
    pipeline: >
      rtspsrc location=rtsp://192.0.2.10:554/stream protocols=tcp latency=0 ! rtph264depay
      ! h264parse ! nvv4l2decoder
      ! nvvidconv ! video/x-raw,format=NV12,width=1280,height=720
  features: {type: orb, input: camera}
  tracks:   {type: match, input: features}
publish: [camera.left, features, tracks]
