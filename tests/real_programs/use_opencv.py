"""use_opencv.py PART: runs some of OpenCV on its OpenCL path, and prints a digest of each result."""
import hashlib
import os
import sys

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:0")
import cv2  # noqa: E402
import numpy  # noqa: E402


def pipeline(color, gray):
    small = cv2.resize(cv2.GaussianBlur(gray, (5, 5), 0), (321, 240))
    yield cv2.dilate(cv2.threshold(small, 128, 255, cv2.THRESH_BINARY)[1], None)


def filters(color, gray):
    yield cv2.Sobel(gray, cv2.CV_16S, 1, 0)
    yield cv2.medianBlur(gray, 3)
    yield cv2.blur(color, (7, 7))
    yield cv2.pyrDown(color)
    yield cv2.Canny(gray, 100, 200)


def geometry(color, gray):
    yield cv2.warpAffine(color, cv2.getRotationMatrix2D((300, 200), 20, 1), (500, 400))
    yield cv2.transpose(gray)
    yield cv2.flip(color, 1)
    yield cv2.copyMakeBorder(cv2.UMat(gray, (10, 200), (7, 300)), 3, 3, 3, 3, cv2.BORDER_REFLECT)


def statistics(color, gray):
    yield cv2.equalizeHist(gray)
    yield cv2.integral(gray)
    yield cv2.sumElems(color)
    yield cv2.countNonZero(gray)
    yield cv2.minMaxLoc(gray)[:2]


assert cv2.ocl.useOpenCL()
frame = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (481, 643, 3), numpy.uint8))
for result in globals()[sys.argv[1]](frame, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)):
    values = result.get() if isinstance(result, cv2.UMat) else numpy.array(result)
    print("digest", hashlib.sha1(values.tobytes()).hexdigest())
