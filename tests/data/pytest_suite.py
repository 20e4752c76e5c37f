"""A user's suite. Just the tests with "faulty" in their ids must fail under clsan."""
import unittest

import numpy
import pyopencl
import pytest

KEPT = []
SOURCE = "kernel void zero(global uchar* out) { out[get_global_id(0)] = 0; }"
SIZES = [pytest.param(0, id="first"), pytest.param(1, id="faulty"), pytest.param(0, id="last")]


@pytest.fixture(scope="session")
def queue():
    return pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))


def make_buffer(queue, size):
    """
    >>> make_buffer(getfixture("queue"), 100)  # doctest: +ELLIPSIS
    <...Buffer...>
    """
    return pyopencl.Buffer(queue.context, pyopencl.mem_flags.READ_WRITE, size)


@pytest.fixture(scope="module")
def scratch(queue):
    yield make_buffer(queue, 200)
    KEPT.append(make_buffer(queue, 8))


@pytest.fixture
def own(queue):
    return make_buffer(queue, 100)


def clear(queue, buffer, size, cache={}):
    if not cache:
        cache["zero"] = pyopencl.Program(queue.context, SOURCE).build().zero
    cache["last event"] = cache["zero"](queue, (size,), (1,), buffer)


def test_without_opencl():
    assert numpy.zeros(1)[0] == 0


@pytest.mark.parametrize("excess", SIZES)
def test_overrun(queue, scratch, excess):
    clear(queue, scratch, 200 + excess)


@pytest.mark.parametrize("keeps", SIZES)
def test_list(queue, own, keeps):
    clear(queue, own, 100)
    if keeps:
        KEPT.append(own)


def test_cycle(queue):
    cycle = [make_buffer(queue, 100)]
    cycle.append(cycle)


def test_fixture_asked_for_late(request):
    request.getfixturevalue("late")


@pytest.fixture(scope="session")
def late(queue):
    return make_buffer(queue, 300)


@pytest.mark.clsan_keeps_memory
def test_cache(queue):
    KEPT.append(make_buffer(queue, 400))


@pytest.mark.xfail(strict=True)
def test_expected_failure(queue):
    buffer = make_buffer(queue, 100)
    assert buffer.size == 0


def test_skipped_halfway(queue):
    buffer = make_buffer(queue, 100)
    pytest.skip(str(buffer.size))


class TestClass:
    @pytest.fixture(scope="class", autouse=True)
    def table(self, queue):
        self.shared = make_buffer(queue, 100)
        yield
        self.shared.release()

    def test_attribute(self, queue):
        self.buffer = make_buffer(queue, 100)


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
        cls.table = make_buffer(cls.queue, 100)

    def setUp(self):
        self.buffer = make_buffer(self.queue, 100)

    def test_attribute(self):
        self.assertEqual(self.buffer.size, 100)

    def test_again(self):
        self.assertEqual(self.table.size, 100)
