"""Debian's OpenCL programs, with arguments that make each run for a second or more on a CPU."""
import shlex
import sys
from pathlib import Path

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

# Debian has no client for CLBlast. 101 stands for row-major, and 111 for not transposed.
GEMM = """
import sys
from ctypes import CDLL, byref, c_float, c_size_t, c_ulong, c_void_p
cl, blast, n = CDLL("libOpenCL.so.1"), CDLL("libclblast.so.1"), c_size_t(int(sys.argv[1]))
cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = c_void_p
platform, device, zero = c_void_p(), c_void_p(), c_size_t(0)
cl.clGetPlatformIDs(1, byref(platform), None)
cl.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(device), None)
context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(cl.clCreateCommandQueue(context, device, c_ulong(0), None))
data = bytes(4 * n.value ** 2)
a, b, c = (c_void_p(cl.clCreateBuffer(context, c_ulong(32), c_size_t(len(data)), data, None)) for _ in range(3))
for _ in range(100):
    assert blast.CLBlastSgemm(101, 111, 111, n, n, n, c_float(1), a, zero, n, b, zero, n, c_float(0), c, zero, n,
                              byref(queue), None) == 0
assert cl.clFinish(queue) == 0
"""

SILX = """
import numpy
from silx.image import phantomgenerator
from silx.opencl import backprojection, convolution, image, medfilt, projection, statistics
phantom = phantomgenerator.PhantomGenerator.get2DPhantomSheppLogan(64).astype(numpy.float32)
angles = numpy.linspace(0, numpy.pi, 90, endpoint=False, dtype=numpy.float32)
sinogram = projection.Projection(phantom.shape, angles).projection(phantom)
section = backprojection.Backprojection(sinogram.shape).backprojection(sinogram)
smooth = convolution.Convolution(section.shape, numpy.ones(3, numpy.float32))(section)
smooth = image.ImageProcessing(template=smooth).normalize(smooth)
print(medfilt.medfilt2d(smooth, 3).sum(), statistics.Statistics(template=smooth)(smooth).max)
"""

OPENMM = """
import openmm
from openmm import app, unit
field = app.ForceField("tip3p.xml")
water = app.Modeller(app.Topology(), [])
water.addSolvent(field, boxSize=openmm.Vec3(2.1, 2.1, 2.1) * unit.nanometer)
system = field.createSystem(water.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds)
platform = openmm.Platform.getPlatformByName("OpenCL")
simulation = app.Simulation(water.topology, system, openmm.LangevinMiddleIntegrator(300, 1, 0.002), platform)
simulation.context.setPositions(water.positions)
simulation.step(20)
print(simulation.context.getState(getEnergy=True).getPotentialEnergy())
"""


# They build far more kernels than they launch, and keep their own caches under XDG_CACHE_HOME.
BUILD_HEAVY = ("silx", "openmm", "darktable")


def build_heavy_program(name: str, folder: Path, device: str) -> list[str]:
    if name != "darktable":
        return [sys.executable, "-c", SILX if name == "silx" else OPENMM]
    picture = folder / "in.ppm"
    picture.write_bytes(b"P6 320 240 255\n" + bytes(i * i % 251 for i in range(320 * 240 * 3)))
    # It leaves out a CPU unless its settings, which it names after the device, have 0 in the eighth place.
    key = "cldevice_v4_" + "".join(filter(str.isalnum, device.lower()))
    (folder / "darktablerc").write_text(f"{key}=0 1000 0 16 16 128 0 0 0.01\n")
    # PoCL does not take the quotes off its -I.
    return ["env", "-C", "/usr/share/darktable/kernels", "darktable-cli", str(picture), str(folder / "out.png"),
            "--core", "--configdir", str(folder), "--conf", "opencl=TRUE"]


def numerical_libraries(side: int) -> dict[str, list[str]]:
    return {"gemm": [sys.executable, "-c", GEMM, str(side)], "gemm-tests": ["clblast_test_xgemm"],
            "clfft": real_programs()["clfft"]}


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
