"""From a key press to the next text on the screen, in Chromium.

    python -m benchmarks.key_press [--items 100000]

The clock runs from the key event's own time stamp until the frame with the next text is painted.
Target: under 30 ms.
"""

import argparse
import shutil

from playwright.sync_api import sync_playwright

from benchmarks.live_site import site, summary

PRESSES, PAUSE_MS, PASSWORD = 200, 200, "a passphrase for the benchmark"
STOPWATCH = """() => {
  window.times = [];
  const shown = () => document.querySelector("#stage .passage")?.textContent;
  addEventListener("keydown", ({ timeStamp }) => {
    const before = shown();
    const look = () => {
      if (!shown() || shown() === before) return requestAnimationFrame(look);
      // A message sent from a frame's callback arrives once that frame is painted.
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => times.push((performance.now() - timeStamp) / 1000);
      port2.postMessage(null);
    };
    requestAnimationFrame(look);
  }, true);
}"""


def main(items):
    with site(1) as live, sync_playwright() as playwright:
        live.fill(items)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(live.server.run("user", "reset", "annotator0").strip())
        for field in page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.goto(f"{live.server.url}/projects/reviews/label/")
        page.wait_for_selector("#stage .passage")
        page.evaluate(STOPWATCH)
        for n in range(PRESSES):
            page.keyboard.press("123"[n % 3])
            page.wait_for_timeout(PAUSE_MS)
        print(f"key press to next text: {summary(page.evaluate('times'))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    main(parser.parse_args().items)
