"""Leaks a context through ctypes, which lets go of the GIL for each call."""
import ctypes

opencl = ctypes.CDLL("libOpenCL.so.1")
platform, device = ctypes.c_void_p(), ctypes.c_void_p()
opencl.clGetPlatformIDs(1, ctypes.byref(platform), None)
opencl.clGetDeviceIDs(platform, ctypes.c_uint64(0xFFFFFFFF), 1, ctypes.byref(device), None)


def größe():
    opencl.clCreateContext(None, 1, ctypes.byref(device), None, None, None)


größe()
größe()
