"""Drives a headless Chromium or Firefox by WebDriver BiDi, with real clicks and keys."""

import base64
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile

import websocket

BROWSERS = os.environ.get("CLSAN_TEST_BROWSERS", "chromium,firefox").split(",")
CONTROL, BACKSPACE = "\ue009", "\ue003"


class Browser:
    def __init__(self, socket, capabilities):
        self.socket = socket
        self.errors = []
        self.requests = []
        self.send("session.new", capabilities={"alwaysMatch": capabilities})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"], contexts=[self.context])

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv()))["type"] == "event":
            event = answer["params"]
            if "request" in event:
                self.requests.append(event["request"]["url"])
            elif event["level"] == "error":
                self.errors.append(event["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url, width=1280, height=800):
        self.resize(width, height)
        for address in ("about:blank", url):
            self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")
        return self

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def resize(self, width, height=800):
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": height})
        self.settle()

    def settle(self):
        self.value("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def value(self, expression):
        """The expression may use all(SELECTOR), and give a promise."""
        script = ("(async (all) => JSON.stringify(await (%s) ?? null))((s) => [...document.querySelectorAll(s)])"
                  % expression)
        answer = self.send("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def texts(self, selector):
        """Of the elements that a reader can see."""
        return self.value(f"all({json.dumps(selector)}).filter((e) => e.checkVisibility()).map((e) => e.innerText)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def box(self, selector, having=""):
        """Left, top, right and bottom of the first element with that text, in the window."""
        return self.value(f"(({{left, top, right, bottom}}) => [left, top, right, bottom])"
                          f"({self.first(selector, having)}.getBoundingClientRect())")

    def in_view(self, selector):
        return 0 <= round(self.box(selector)[1]) < self.value("innerHeight")

    @staticmethod
    def first(selector, having):
        return f"all({json.dumps(selector)}).find((e) => e.textContent.includes({json.dumps(having)}))"

    def click(self, selector, having=""):
        element = self.first(selector, having)
        self.value(f"{element}.scrollIntoView({{block: 'center'}})")
        self.click_at(*self.value(f"((r) => [r.x + r.width / 2, r.y + r.height / 2])({element}.getClientRects()[0])"))

    def click_at(self, x, y):
        self.act("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)},
                             {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, keys, holding=""):
        strokes = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self.act("key", [{"type": "keyDown", "value": key} for key in holding] + strokes
                 + [{"type": "keyUp", "value": key} for key in holding])

    def act(self, device, actions):
        self.send("input.performActions", context=self.context,
                  actions=[{"type": device, "id": device, "actions": actions}])
        self.settle()

    def search(self, query):
        self.click("input[type=search]")
        self.type("a", holding=CONTROL)
        self.type(BACKSPACE + query)

    def clipboard(self):
        self.value("document.body.appendChild(document.createElement('textarea')).focus()")
        self.type("v", holding=CONTROL)
        return self.value("document.body.removeChild(document.activeElement).value")

    def screenshot(self, path, selector="body"):
        left, top, right, bottom = self.box(selector)
        area = {"type": "box", "x": left, "y": top + self.value("scrollY"), "width": right - left,
                "height": bottom - top}
        shot = self.send("browsingContext.captureScreenshot", context=self.context, origin="document", clip=area)
        path.write_bytes(base64.b64decode(shot["data"]))


@contextlib.contextmanager
def start(name):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home}
        if name == "chromium":
            command, announcement = ["chromedriver", "--port=0"], r"successfully on port (\d+)"
            flags = ["--headless", "--disable-gpu", "--disable-component-update", "--no-proxy-server",
                     "--disable-background-networking", "--hide-scrollbars",
                     "--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]
            capabilities = {"goog:chromeOptions": {"args": flags}}
        else:
            if prefix := os.environ.get("CLSAN_TEST_FIREFOX_PREFIX"):
                environment.update(PATH=f"{prefix}/bin:{environment['PATH']}", LD_LIBRARY_PATH=f"{prefix}/lib")
            firefox = shutil.which("firefox", path=environment["PATH"]) or "firefox-esr"
            command = [firefox, "--headless", "--offline", "--profile", home, "--remote-debugging-port", "0"]
            announcement, capabilities = r"listening on ws://[\d.]+:(\d+)", {}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                   env=environment, start_new_session=True)
        try:
            port = next(found[1] for line in process.stdout if (found := re.search(announcement, line)))
            process.stdout.close()
            yield Browser(websocket.create_connection(f"ws://127.0.0.1:{port}/session", timeout=60,
                                                      suppress_origin=True, http_no_proxy=["127.0.0.1"]), capabilities)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
