"""Debian's OpenCL programs, with arguments that make each run for a second or more on a CPU."""
import shlex
import sys

OPENCV = """
import cv2, numpy
assert cv2.ocl.useOpenCL()
frame = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (480, 640, 3), numpy.uint8))
for _ in range(100):
    gray = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    cv2.threshold(cv2.resize(gray, (320, 240)), 100, 255, cv2.THRESH_BINARY)[1].get()
"""

PYOPENCL = """
import numpy, pyopencl, pyopencl.array
context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
values = pyopencl.array.to_device(queue, numpy.ones(100_000, numpy.float32))
for _ in range(1000):
    pyopencl.array.sum(2 * values + 1).get()
"""


def real_programs() -> dict[str, list[str]]:
    return {
        "clblast": ["clblast_test_xaxpy"],
        "clfft": shlex.split("clFFT-client -a -x 65536 -p 200"),
        "ffmpeg": shlex.split(
            "ffmpeg -init_hw_device opencl=cl:0.0 -filter_hw_device cl -f lavfi -i testsrc=s=640x360:d=2 "
            "-vf format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p -f null -"),
        "opencv": ["env", "OPENCV_OPENCL_DEVICE=:ALL:0", sys.executable, "-c", OPENCV],
        "pyopencl": [sys.executable, "-c", PYOPENCL],
    }
