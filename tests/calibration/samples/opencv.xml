<?xml version="1.0"?>
<opencv_storage>
<image_width>1280</image_width>
<image_height>720</image_height>
<cameraMatrixL type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    700. 0. 642. 0. 701. 358. 0. 0. 1.</data></cameraMatrixL>
<distCoeffsL type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.20000000000000001 0.050000000000000003 0.001 -0.002 0.</data></distCoeffsL>
<cameraMatrixR type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    702. 0. 637. 0. 703. 363. 0. 0. 1.</data></cameraMatrixR>
<distCoeffsR type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.20999999999999999 0.059999999999999998 -0.001
    0.0030000000000000001 0.</data></distCoeffsR>
<om type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    0.01 -0.02 0.0050000000000000001</data></om>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -120. 1. 2.</data></T>
</opencv_storage>
