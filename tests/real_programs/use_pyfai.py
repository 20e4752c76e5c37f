"""use_pyfai.py ALGORITHM: integrates a detector image with pyFAI's OpenCL kernels, and prints the sum."""
import sys

import numpy
import pyFAI
from pyFAI.detectors import Detector
from pyFAI.method_registry import IntegrationMethod


def main():
    algorithm = sys.argv[1]
    geometry = {"dist": 0.2, "poni1": 0.008, "poni2": 0.012, "wavelength": 7e-11}
    integrator = pyFAI.load({**geometry, "detector": Detector(1.5e-4, 1.5e-4, max_shape=(131, 157))})
    image = numpy.random.default_rng(2).random((131, 157), numpy.float32)
    split = "no" if algorithm == "histogram" else "bbox"
    method = IntegrationMethod.select_method(1, split, algorithm, "opencl", degradable=False)[0]
    # With no error model, pyFAI 0.21 reads variances that it never wrote, and its results vary.
    result = integrator.integrate1d(image, 80, method=method, unit="2th_deg", error_model="poisson")
    print("digest", f"{result.intensity.sum():.4f}".replace(".", "_"))


main()
