"""Saves screenshots of the page into a folder, and measures how fast it loads."""

import statistics
import sys
import tempfile
from pathlib import Path

import browser as browsers
from runs import ALL_EXAMPLES, BUILD, CLEAN, FROM_AN_H100, Runs, mpirun, subject


def take_screenshots(browser, runs, folder):
    wholes = {
        "checks off": runs.report(["--check", "off", *CLEAN]),
        "killed": runs.report(subject("killed")),
        "growing": runs.report(subject("growing")),
        "many sites": runs.report(subject("many-sites")),
        "mpirun": runs.report(mpirun(4, subject("history")), "--baseline", runs.record(subject("views"))),
        "h100": runs.view(FROM_AN_H100),
    }
    for name in [*ALL_EXAMPLES, *wholes]:
        for width in (1280, 380):
            if name in wholes:
                browser.open(wholes[name].url, width)
            else:
                runs.example(name).open_at(browser, name.split()[0], width)
            part = "body" if name in wholes else ".linked"
            for theme in ("light", "dark"):
                browser.value(f"document.documentElement.dataset.theme = '{theme}'")
                browser.screenshot(folder / f"{name.replace(' ', '-')}-{width}-{theme}.png", part)


def seconds_to_load(browser, url):
    """From the start of the navigation until the first frame after the load has been drawn."""
    browser.open(url)
    return browser.value("new Promise((done) => requestAnimationFrame(() => setTimeout(() => "
                         "done(performance.now() / 1000))))")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(Path(scratch))
        for name in browsers.BROWSERS:
            folder = Path(sys.argv[1]) / name
            folder.mkdir(parents=True, exist_ok=True)
            with browsers.start(name) as browser:
                take_screenshots(browser, runs, folder)
                for sites in (1000, 10_000):
                    url = runs.report([str(BUILD / "tests/clsan_workloads"), "leak-sites", str(sites)]).url
                    times = [seconds_to_load(browser, url) for _ in range(5)]
                    print(f"{name}, {sites:,} sites: median {statistics.median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    main()
