"""Both tests pass without clsan's plugin."""
import pyopencl as cl

CONTEXT = cl.create_some_context(interactive=False)
KEPT = []


def test_releases_its_buffer():
    assert cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE, 64).size == 64


def test_keeps_its_buffer():
    KEPT.append(cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE, 64))
    assert KEPT[0].size == 64
