"""Leaks a context from an __init__ that CPython has specialized, and another while the interpreter shuts down."""
import ctypes


class Holder:
    opencl = ctypes.CDLL("libOpenCL.so.1")
    any_device = ctypes.c_uint64(0xFFFFFFFF)

    def __init__(self, leaks):
        self.leaks = leaks
        if leaks:
            self.opencl.clCreateContextFromType(None, self.any_device, None, None, None)

    def __del__(self):
        if self.leaks:
            self.opencl.clCreateContextFromType(None, self.any_device, None, None, None)


for turn in range(1000):
    last = Holder(turn == 999)
