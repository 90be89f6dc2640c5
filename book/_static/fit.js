// Measures what may be wider than the column, so that fit.css can shrink it or show that it scrolls.
function measureWidths() {
  // A formula's width in ems holds at any size, so this one measurement serves screen and paper.
  const formulas = [...document.querySelectorAll("div.math mjx-math")];
  const ems = formulas.map((e) => e.getBoundingClientRect().width / parseFloat(getComputedStyle(e).fontSize));
  formulas.forEach((formula, k) => formula.style.setProperty("--ems", ems[k]));

  const markHiddenSides = (box) => {
    // A slanted letter may stick out by a pixel or two.
    box.classList.toggle("more-left", box.scrollLeft > 2);
    box.classList.toggle("more-right", box.scrollWidth - box.clientWidth - box.scrollLeft > 2);
    // A box is a stop for the Tab key only if there is something to scroll to.
    if (box.matches(".more-left, .more-right")) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  };
  const resized = new ResizeObserver((changes) =>
    requestAnimationFrame(() => changes.forEach(({ target }) => markHiddenSides(target))),
  );
  const boxes = "mjx-container, .highlight pre, .output.text_html, .pst-scrollable-table-container";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    resized.observe(box);
    box.addEventListener("scroll", () => markHiddenSides(box), { passive: true });
  }
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  measureWidths();
});
