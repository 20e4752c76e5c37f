"""use_pyopencl.py PART: runs some of PyOpenCL's generated kernels, and prints a digest of each result."""
import hashlib
import sys

import numpy
import pyopencl
import pyopencl.algorithm
import pyopencl.array
import pyopencl.scan
import pyopencl.tools


def reductions(queue, values):
    yield pyopencl.array.sum(values)
    yield pyopencl.array.max(values)
    yield pyopencl.array.dot(values.astype(numpy.float32), values.astype(numpy.float32))


def scans(queue, values):
    yield pyopencl.scan.InclusiveScanKernel(queue.context, numpy.int32, "a+b", neutral="0")(values.copy())
    yield pyopencl.scan.ExclusiveScanKernel(queue.context, numpy.int32, "max(a,b)", neutral="0")(values.copy())
    kept, count, _ = pyopencl.algorithm.copy_if(values, "ary[i] > 50")
    yield kept[:int(count.get())]


def sorting(queue, values):
    sort = pyopencl.algorithm.RadixSort(queue.context, "int *ary", key_expr="ary[i]", sort_arg_names=["ary"])
    yield sort(values, key_bits=8)[0][0]


def memory(queue, values):
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    for size in (1, 1000, 1001):
        ones = pyopencl.array.zeros(queue, size, numpy.int32, allocator=pool) + 1
        yield pyopencl.array.concatenate([ones, values[17:400] * 2])


def main():
    context = pyopencl.create_some_context(interactive=False)  # Intel's runtime needs it held, not just the queue.
    queue = pyopencl.CommandQueue(context)
    values = pyopencl.array.to_device(queue, numpy.random.default_rng(1).integers(0, 100, 100_003, numpy.int32))
    for result in globals()[sys.argv[1]](queue, values):
        print("digest", hashlib.sha1(result.get().tobytes()).hexdigest())


main()
