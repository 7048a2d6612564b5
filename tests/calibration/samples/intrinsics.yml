%YAML 1.2
---
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 700., 0., 642., 0., 701., 358., 0., 0., 1. ]
D1: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ -0.20000000000000001, 0.050000000000000003, 0.001, -0.002, 0. ]
M2: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 702., 0., 637., 0., 703., 363., 0., 0., 1. ]
D2: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [ -0.20999999999999999, 0.059999999999999998, -0.001,
       0.0030000000000000001, 0. ]
