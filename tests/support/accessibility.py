"""Checks a page against WCAG 2.2 AA with axe."""

from axe_playwright_python.sync_playwright import Axe

# Contrast takes most of axe's time, and nearly all text looks like text on an earlier page. So it
# is measured only where the look, which is all that the measure depends on, has not yet passed.
RUN = """async ([exclude, passed]) => {
    const grounds = new Map([[null, ""]]);
    const ground = (element) => {
        if (!grounds.has(element)) {
            const style = getComputedStyle(element);
            const own = [style.backgroundColor, style.backgroundImage, style.opacity].join();
            const layer = own === "rgba(0, 0, 0, 0),none,1" ? "" : own;
            // What floats may lie on something other than its ancestors.
            const floats = /absolute|fixed/.test(style.position) ? element.className : "";
            grounds.set(element, ground(element.parentElement) + layer + floats);
        }
        return grounds.get(element);
    };
    const look = (element) => {
        const { color, fontSize, fontWeight, textShadow } = getComputedStyle(element);
        return [color, fontSize, fontWeight, textShadow, ground(element)].join();
    };
    const hasText = (element) => (element.matches("input, select, textarea") && element.value)
        || [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    // axe judges nothing that is out of sight, disabled or part of a drawing.
    const isJudged = (element) => {
        const { width, right, bottom } = element.getBoundingClientRect();
        return width > 1 && right + scrollX > 0 && bottom + scrollY > 0
            && element.checkVisibility()
            && !element.closest([...exclude, "svg", ":disabled"].join());
    };
    const longest = (all) => all.toSorted((a, b) => b.textContent.length - a.textContent.length)[0];
    const known = new Set(passed.split("\\n"));
    const texts = [...document.querySelectorAll("body, body *")].filter(hasText).filter(isJudged);
    const looks = new Map(texts.map((each) => [each, look(each)]));
    // Two of each look, as axe cannot judge text that is covered or is a single sign.
    const include = [...Map.groupBy(texts, (each) => looks.get(each))]
        .filter(([name]) => !known.has(name))
        .flatMap(([, alike]) => [...new Set([alike[0], longest(alike)])]);

    const preload = false; // it would inject the style sheets inline, against the CSP
    const { violations } = await axe.run({ exclude }, {
        runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
        rules: { "color-contrast": { enabled: false } },
        resultTypes: ["violations"],
        preload,
    });
    if (!include.length) return [violations, []];
    const options = { runOnly: ["color-contrast"], elementRef: true, preload };
    const contrast = await axe.run({ include, exclude }, options);
    const good = contrast.violations.length ? [] : contrast.passes.flatMap(({ nodes }) => nodes);
    const plain = ({ id, nodes }) =>
        ({ id, nodes: nodes.map(({ target, failureSummary }) => ({ target, failureSummary })) });
    return [
        [...violations, ...contrast.violations].map(plain),
        good.map(({ element }) => looks.get(element)).filter(Boolean),
    ];
}"""


class AccessibilityCheck:
    """Playwright evaluates axe through the debugger, so the page's CSP stays in force."""

    def __init__(self):
        self.loader = f"() => {{ {Axe().axe_script} }}"
        self.passed_looks = set()

    def __call__(self, page, without=()):
        if not page.evaluate("window.axe || window.loadAxe?.(), !!window.axe"):
            page.evaluate(self.loader)
            page.add_init_script(f"window.loadAxe = {self.loader}")  # so a tab compiles it once
        violations, passed = page.evaluate(RUN, [list(without), "\n".join(self.passed_looks)])
        self.passed_looks.update(passed)
        found = [
            f"{violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in violations
            for node in violation["nodes"]
        ]
        assert not found, "\n".join([page.url, *found])
