"""Headless Chromium and Firefox, driven with real key presses. Neither can look a name up."""

import json
import os
import socket
import subprocess
import time

#: Each key's code in Windows, which Chromium takes, and in WebDriver, which Firefox takes.
KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    " ": (32, " "),
    "End": (35, "\ue010"),
    "Home": (36, "\ue011"),
    "ArrowUp": (38, "\ue013"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}
HELPERS = """
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const shown = (selector) => all(selector).filter((one) => one.getBoundingClientRect().width > 0);
const texts = (selector) => shown(selector).map((one) => one.textContent);
const attributes = (one, ...names) => names.map((name) => one.getAttribute(name));
const edges = (one) => ["left", "right", "top", "bottom"].map((name) => one.getBoundingClientRect()[name]);
const rows = (table) => all(`${table} tbody tr`).map((row) => [...row.cells].map((one) => one.textContent));
"""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the browser did not get there"
        time.sleep(0.05)
    return result


class Browser:
    def ask(self, expression):
        return self.run(f"return {expression}")

    def focus(self, selector):
        self.run(f"$({json.dumps(selector)}).focus()")

    def type(self, selector, text):
        self.run(f"$({json.dumps(selector)}).select()")
        self.focus(selector)
        self.press(*text)

    def close(self):
        self.process.terminate()
        self.process.wait()


class Chromium(Browser):
    """Through the DevTools protocol, on a pair of pipes."""

    program = "chromium"

    def __init__(self, profile):
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
        flags += ["--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", self.program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._session, self._unread, self._number, self.errors = {}, b"", 0, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")
        self.call("Log.enable")
        self.look(1280)

    def call(self, method, **params):
        self._number += 1
        request = {"id": self._number, "method": method, "params": params} | self._session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self._unread:
                more = self.process.stdout.read1(1 << 20)
                assert more, "Chromium has ended"
                self._unread += more
            text, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.errors.append(message["params"])
            if message.get("id") == self._number:
                return message.get("result", {})

    def run(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=f"(() => {{{HELPERS}{script}}})()", returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer.get("result", {}).get("value")

    def open(self, file):
        self.run("window.isOld = true")
        self.call("Page.navigate", url=file.as_uri())
        until(lambda: self.ask("!window.isOld && document.readyState === 'complete'"))

    def back(self):
        left = self.ask("location.href")
        self.run("history.back()")
        until(
            lambda: self.ask("document.readyState === 'complete' && location.href") not in (None, False, left)
        )

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key * (len(key) == 1)
            event = {"key": key, "windowsVirtualKeyCode": KEYS.get(key, [0])[0]}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def look(self, width, scheme="light"):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=850,
            deviceScaleFactor=1,
            mobile=width < 500,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])


class Firefox(Browser):
    """Through Marionette, on a port of this machine that Firefox picks."""

    program = "firefox-esr"
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "app.normandy.enabled": False,
        "browser.region.update.enabled": False,
        "browser.safebrowsing.malware.enabled": False,
        "browser.safebrowsing.phishing.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "dom.push.connection.enabled": False,
        "extensions.update.enabled": False,
        "media.gmp-manager.updateEnabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
    }

    def __init__(self, profile):
        lines = (
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in self.preferences.items()
        )
        (profile / "user.js").write_text("".join(lines))
        # With this variable, Firefox ends itself rather than connect to another machine.
        variables = os.environ | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "HOME": str(profile)}
        command = [self.program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        self.process = subprocess.Popen(
            command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        port = until(lambda: (file := profile / "MarionetteActivePort").exists() and file.read_text())
        self._stream = socket.create_connection(("127.0.0.1", int(port)), 120).makefile("rwb")
        self._read()
        self.errors = []  # it does not tell them
        self.call("NewSession")
        self.call("SetWindowRect", width=1280, height=900)

    def _read(self):
        length = b""
        while not length.endswith(b":"):
            more = self._stream.read(1)
            assert more, "Firefox has ended"
            length += more
        return json.loads(self._stream.read(int(length[:-1])))

    def call(self, command, **params):
        request = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        *_, error, result = self._read()
        assert not error, error
        return result

    def run(self, script):
        return self.call("ExecuteScript", script=HELPERS + script, args=[])["value"]

    def open(self, file):
        self.call("Navigate", url=file.as_uri())

    def back(self):
        self.call("Back")

    def press(self, *keys):
        values = (KEYS[key][1] if key in KEYS else key for key in keys)
        actions = [{"type": kind, "value": value} for value in values for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])
