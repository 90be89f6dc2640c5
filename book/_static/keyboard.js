// Short ways through a page by keyboard, and folds that open when something in them is wanted.
addEventListener("DOMContentLoaded", () => {
  // The theme's link skips to the text. These skip further, to a chapter's figures.
  const skips = { "Skip to the first figure": "article figure", "Skip to the figure to explore": ".lecturepkg-explorer" };
  for (const [textContent, selector] of Object.entries(skips)) {
    const figure = document.querySelector(selector);
    if (!figure) continue;
    figure.id ||= "figure-to-explore";
    figure.tabIndex = -1;
    const link = Object.assign(document.createElement("a"), { href: `#${figure.id}`, textContent });
    document.querySelector("#pst-skip-link").append(link);
  }

  const contents = document.querySelector(".bd-sidebar-primary");
  const current = contents?.querySelector("a.current")?.getBoundingClientRect();
  if (current?.bottom > innerHeight - 40) contents.scrollTop += current.top - innerHeight / 2;

  const openTarget = () => document.querySelector("details.fold:target")?.toggleAttribute("open", true);
  addEventListener("hashchange", openTarget);
  addEventListener("load", openTarget);

  // Paper has no folds, so hints and solutions are printed open.
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details.fold:not(.code, [open])")];
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => opened.forEach((fold) => (fold.open = false)));
});
