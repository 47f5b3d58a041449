// What tests/pages.py does in a page, the same in every browser. It is put before the page's own scripts.
window.checks = {
  errors: [],

  // Once everything is fitted and painted.
  async settled() {
    do await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    while (document.querySelector('[aria-busy="true"]'));
  },

  // All that a reader sees: the controls, the text, and what the scripts have drawn.
  async view() {
    await this.settled();
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
      controls: all("select, input, [aria-pressed]").map((node) => String([node.value, node.checked, node.ariaPressed])),
      text: document.querySelector("main").innerText,
      drawn: all("canvas").map((canvas) => canvas.toDataURL()),
      errors: this.errors,
    };
  },

  // Moves every control off its default, and returns how many steps that has added to the history.
  changeAll() {
    let steps = 0;
    const step = (act) => {
      const before = location.hash;
      act();
      steps += location.hash !== before;
    };
    const others = [...document.querySelectorAll('[data-choice][aria-pressed="false"]')];
    for (const button of new Map(others.map((other) => [other.dataset.choice, other])).values()) step(() => button.click());
    for (const control of document.querySelectorAll("select, input")) {
      if (control.options) control.selectedIndex = (control.selectedIndex + 1) % control.options.length;
      else if (control.type === "range") control.valueAsNumber += control.value === control.min ? 1 : -1;
      else if (control.type === "checkbox") control.checked = true;
      else control.value = "the";
      step(() => control.dispatchEvent(new Event("input", { bubbles: true })));
    }
    return steps;
  },

  // What is cut off or out of sight at this width.
  async overflowing() {
    for (const details of document.querySelectorAll("details")) details.open = true;
    await this.settled();
    const boxes = [document.documentElement, ...document.querySelectorAll(":has(> table), .arcs")];
    return boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent.slice(0, 80));
  },
};
addEventListener("error", ({ message }) => checks.errors.push(message));
addEventListener("securitypolicyviolation", ({ blockedURI }) => checks.errors.push(blockedURI));
