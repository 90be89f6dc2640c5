// Fits each slide to its frame once the formulas are set, and then starts reveal.js.
/* global Reveal, RevealNotes */

const part = (slide, name) => slide.querySelector(`.${name}`);

function overflows(slide) {
  const body = part(slide, "body");
  return body.scrollHeight > body.clientHeight || body.scrollWidth > body.clientWidth;
}

// Moves the steps that do not fit to a slide of their own, and returns that slide.
function split(slide) {
  const { children: steps } = part(slide, "content");
  const body = part(slide, "body");
  const moved = [];
  while (steps.length > 1 && body.scrollHeight > body.clientHeight) {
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

// A figure to explore starts larger than on the page. Whatever does not fit is made smaller.
function scale(slide) {
  const { style } = part(slide, "content");
  style.zoom = slide.querySelector(".live") ? 1.5 : 1;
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
    slideNumber: "c/t",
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
