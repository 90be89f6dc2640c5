// Fits each slide to its frame once the formulas are set, and then starts reveal.js.
/* global Reveal, RevealNotes */

const part = (slide, name) => slide.querySelector(`.${name}`);

function overflows(slide) {
  const body = part(slide, "body");
  const isTooWide = (step) => step.scrollWidth > step.clientWidth + 1;
  return body.scrollHeight > body.clientHeight || [...slide.querySelectorAll(".step")].some(isTooWide);
}

// Moves the steps that do not fit to a slide of their own, and returns that slide.
function split(slide) {
  const { children: steps } = part(slide, "content");
  const body = part(slide, "body");
  const moved = [];
  const isTooLong = () => steps.length > 1 && body.scrollHeight > body.clientHeight;
  const isLopsided = () => moved.length > 0 && steps.length > moved.length + 1;
  while (isTooLong() || isLopsided()) {
    moved.unshift(steps[steps.length - 1]);
    moved[0].remove();
  }
  if (!moved.length) return null;
  const next = slide.cloneNode(true);
  part(next, "content").replaceChildren(...moved);
  part(next, "frame").classList.add("continued");
  slide.after(next);
  return next;
}

// Text and figures to explore start large, and are made smaller until they fit.
function scale(slide) {
  const { style } = part(slide, "content");
  style.zoom = slide.querySelector(".live") ? 1.5 : slide.querySelector(".figure") ? 1 : 1.2;
  while (overflows(slide) && style.zoom > 0.5) style.zoom -= 0.02;
}

async function start() {
  await MathJax.startup.defaultPageReady();
  await document.fonts.ready;
  if (document.readyState !== "complete") await new Promise((done) => addEventListener("load", done));
  for (let slide of document.querySelectorAll("section:has(.body)")) {
    while (slide) {
      const next = split(slide);
      scale(slide);
      slide.querySelectorAll(".step + .step").forEach((step) => step.classList.add("fragment"));
      slide = next;
    }
  }
  await Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    center: false,
    hash: true,
    slideNumber: true,
    transition: "none",
    pdfSeparateFragments: false,
    scrollActivationWidth: null,
    plugins: [RevealNotes],
  });
}

window.MathJax = {
  startup: { pageReady: start },
  // The speaker's window gets copies of the formulas, so each must hold its own letters.
  svg: { fontCache: "none" },
  options: { enableMenu: false },
};
