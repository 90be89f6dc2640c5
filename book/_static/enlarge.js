// Opens a figure or a slider over the whole window, large enough to read its labels.
// It waits for the pictures, since a slider starts as one and replaces it when it has loaded.
addEventListener("load", () => {
  const button = (textContent, className) =>
    Object.assign(document.createElement("button"), { type: "button", textContent, className });

  async function enlarge(figure, picture) {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    // On a phone the page may show stacked panels, but the copy is the figure as it was drawn.
    const copy = figure.cloneNode(true);
    await copy.decode?.();
    const shown = picture.getBoundingClientRect();
    const width = copy.naturalWidth ?? shown.width;
    dialog.style.setProperty("--aspect", width / (copy.naturalHeight ?? shown.height));
    if (copy.naturalWidth) dialog.style.setProperty("--natural", `${width}px`);
    dialog.setAttribute("aria-label", "Enlarged figure");
    const hint = Object.assign(document.createElement("div"), { className: "pan-hint", textContent: "‹ Drag to see the rest ›" });
    dialog.append(button("Close", "close-enlarged"), hint, copy);
    dialog.addEventListener("click", (event) => event.target.closest("label") || dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
    hint.hidden = dialog.scrollWidth <= dialog.clientWidth;
  }

  const pictures = "article img:not(.lecturepkg-explorer *), article .lecturepkg-slider > svg";
  for (const picture of document.querySelectorAll(pictures)) {
    const figure = picture.closest(".lecturepkg-slider") ?? picture;
    const opener = button("Enlarge", "enlarge");
    const name = picture.closest("figure")?.querySelector(".caption-number")?.textContent.trim();
    opener.setAttribute("aria-label", `Enlarge ${name ?? "the figure with a slider"}`);
    picture.classList.add("enlargeable");
    (picture.closest("picture") ?? picture.closest("a") ?? picture).after(opener);
    for (const target of [picture, opener])
      target.addEventListener("click", (event) => {
        event.preventDefault();
        enlarge(figure, picture);
      });
  }
});
