name: two
backend: cpu
stages:
  a: &camera
    type: push
    size: 32x24
    format: yuyv
    layout: side-by-side
    cpus: [0]
  b: {<<: *camera, priority: 1}
  small: {type: convert, input: a.color, size: 8x6}
  fa: {type: orb, input: a}
  fb: {type: orb, input: b.right}
  pairs: {type: match, first: fa, second: fb, max_skew: 0.01}
publish:
  - pairs
  - "small"
