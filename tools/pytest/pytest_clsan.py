"""Under clsan, names the test in each finding, and fails a test for its errors and for the memory that it leaves.

`clsan --pytest` loads it. Without clsan's library in the process it only says so.
"""
from __future__ import annotations

import builtins
import ctypes
import gc
import os
import sys
from typing import Any, Generator, Optional

import pytest
from _pytest import runner

# As in clsan/clsan.h.
SPAN_IS_TEST = 1
SPAN_RELEASES_MEMORY = 2


class SpanTable(ctypes.Structure):
    _fields_ = [
        ("begin", ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_uint)),
        ("end", ctypes.CFUNCTYPE(ctypes.c_uint64)),
        ("report", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("memory_left", ctypes.CFUNCTYPE(ctypes.c_uint64)),
    ]


def find_span_table() -> Optional[SpanTable]:
    # As a layer, the library is not loaded until the first OpenCL call.
    layers = [path for path in os.environ.get("OPENCL_LAYERS", "").split(":") if "libclsan.so" in path]
    for path, mode in [("libclsan.so", os.RTLD_NOLOAD), *((layer, os.RTLD_LOCAL) for layer in layers)]:
        try:
            return SpanTable.in_dll(ctypes.CDLL(path, mode), "clsan_client_spans_v1")
        except (OSError, ValueError):
            continue
    return None


def attributes_of_instance(item: pytest.Item) -> dict[str, Any]:
    instance = getattr(item, "_testcase", None) or getattr(item, "instance", None)
    return getattr(instance, "__dict__", {})


def forget_last_values() -> None:
    """The interpreter keeps the frames of the last failure, and the last value that a doctest has shown."""
    for name in "last_type", "last_value", "last_traceback", "last_exc":
        vars(sys).pop(name, None)
    if not callable(vars(builtins).get("_")):  # Or else it is gettext's.
        vars(builtins).pop("_", None)


def fail(reports: list[pytest.TestReport], findings: str) -> None:
    """A test that has failed anyway keeps its own failure."""
    report = next((one for one in reports if one.failed), None)
    if report:
        report.sections.append(("clsan", findings))
        return
    report = next((one for one in reports if one.when == "call"), reports[0])
    report.outcome = "failed"
    report.longrepr = findings
    vars(report).pop("wasxfail", None)


class Labeller:
    def __init__(self, spans: SpanTable) -> None:
        self.spans = spans
        # Of the instance of the test's class, which pytest may keep to the end.
        self.attributes: dict[str, Any] = {}
        self.set_by_wider_fixtures: set[str] = set()
        self.item: Optional[pytest.Item] = None

    def begin(self, label: str, flags: int = 0) -> None:
        self.spans.begin(label.encode(errors="backslashreplace"), flags)

    def end_test(self) -> str:
        """Returns its findings, if one is an error."""
        self.item = None
        if self.spans.memory_left():
            for name in self.attributes.keys() - self.set_by_wider_fixtures:
                del self.attributes[name]
            forget_last_values()
            gc.collect()
        report: bytes = self.spans.report() if self.spans.end() else b""
        return report.decode(errors="replace").rstrip()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        may_keep = item.get_closest_marker("clsan_keeps_memory")
        self.begin(item.nodeid, SPAN_IS_TEST | (0 if may_keep else SPAN_RELEASES_MEMORY))
        self.item, self.attributes, self.set_by_wider_fixtures = item, {}, set()
        yield
        if self.item:  # It was interrupted, or another plugin has run it.
            self.end_test()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self.attributes = attributes_of_instance(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Generator[None, Any, None]:
        """A fixture of a wider scope is set up in its first test and torn down in its last, and is part of neither."""
        if request.scope == "function":
            yield
            return
        label = f"the {request.scope} fixture {fixturedef.argname}"
        # Finalizers run in reverse, so these two stand round the fixture's own.
        fixturedef.addfinalizer(self.spans.end)
        self.begin(label)
        yield
        self.spans.end()
        if self.item:
            self.set_by_wider_fixtures.update(attributes_of_instance(self.item))
        fixturedef.addfinalizer(lambda: self.begin(label))


class Runner:
    def __init__(self, labeller: Labeller) -> None:
        self.labeller = labeller
        self.is_running = False

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Optional[pytest.Item]) -> bool:
        """Holds the reports back: a leak is known only once the test's fixtures are gone."""
        if self.offer_to_other_plugins(item, nextitem):
            return True
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.is_running = True
        reports = runner.runtestprotocol(item, log=False, nextitem=nextitem)
        self.is_running = False
        findings = self.labeller.end_test()
        if findings:
            fail(reports, findings)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def offer_to_other_plugins(self, item: pytest.Item, nextitem: Optional[pytest.Item]) -> bool:
        """This stands in for pytest's own protocol alone, but is called ahead of plugins that were there first."""
        hooks = item.ihook.pytest_runtest_protocol.get_hookimpls()
        arguments = {"item": item, "nextitem": nextitem}
        for hook in reversed(hooks[:[one.plugin for one in hooks].index(self)]):
            if hook.plugin is runner:
                break
            if hook.function(*(arguments[name] for name in hook.argnames)) is not None:
                return True
        return False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        """The teardown of the last test must know that it is the last, before the failure is logged."""
        report = (yield).get_result()
        failures, most = item.session.testsfailed + 1, item.config.getvalue("maxfail")
        if self.is_running and report.failed and most and failures >= most:
            item.session.shouldfail = f"stopping after {failures} failures"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clsan_keeps_memory: the test may leave OpenCL memory alive, as in a cache")
    spans = find_span_table()
    if spans:
        labeller = Labeller(spans)
        config.pluginmanager.register(labeller, "clsan-labeller")
        config.pluginmanager.register(Runner(labeller), "clsan-runner")


def pytest_report_header(config: pytest.Config) -> str:
    is_loaded = config.pluginmanager.has_plugin("clsan-labeller")
    return "clsan: each test is checked" if is_loaded else "clsan: not loaded into this process, so nothing is checked"
