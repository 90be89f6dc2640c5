// What the figures have in common: drawing, the controls, and the element that holds a figure.
//
// A figure has a `start` state, a function `measure` with its mathematics, and a function `view`
// that returns its markup. Whenever the reader changes the state, both functions run again.
/* global STYLE */

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const range = (count) => [...Array(count).keys()];
const each = (values, draw) => values.map(draw).join("");

// A number as the book prints it, with a true minus sign and no negative zero.
const fixed = (value, digits = 2) =>
  value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−");

// Every number on show keeps its name and all its digits. One that does not exist is null.
function shown(name, value, digits = 2, missing = "none") {
  const text = value === null ? missing : fixed(value, digits);
  return `data-number="${name}" data-value="${value}">${text}`;
}

const readout = (label, ...number) => `<div><dt>${label}</dt><dd ${shown(...number)}</dd></div>`;

// All the messages take up room, though one is seen, so that the figure never changes its height.
function oneOf(messages, chosen) {
  const lines = Object.entries(messages).map(
    ([name, text]) => `<p ${name === chosen ? "" : 'class="unseen"'}>${text}</p>`,
  );
  return `<div class="one-of" role="status">${lines.join("")}</div>`;
}

const button = (label, action, attributes = "") =>
  `<button type="button" data-action="${action}" ${attributes}>${label}</button>`;

function choice(state, key, label, options) {
  const buttons = Object.entries(options).map(([value, text]) =>
    button(text, `set ${key} ${value}`, `aria-pressed="${state[key] === value}"`),
  );
  return `<div class="choice" role="group" aria-label="${label}">${buttons.join("")}</div>`;
}

const slider = (state, { key, min, max, step }, label, name) => `
  <label class="slider"><span>${label}</span>
    <input type="range" data-key="${key}" min="${min}" max="${max}" step="${step}"
      value="${state[key]}" aria-label="${name}">
    <span>${fixed(state[key])}</span></label>`;

// A picture, 320 units wide. `x` and `y` are the data's limits, and `box` says where they are drawn.
class Plot {
  constructor({ x, y, height, box: [left, top, right, bottom] }) {
    Object.assign(this, { x, y, height, left, top, right, bottom });
  }

  X = (x) => this.left + ((x - this.x[0]) / (this.x[1] - this.x[0])) * (this.right - this.left);
  Y = (y) => this.bottom - ((y - this.y[0]) / (this.y[1] - this.y[0])) * (this.bottom - this.top);

  line(points, style) {
    const path = points.map(([x, y]) => `${this.X(x).toFixed(1)},${this.Y(y).toFixed(1)}`);
    return `<polyline class="line ${style}" points="${path.join(" ")}"/>`;
  }

  bar([x0, x1], [y0, y1], style) {
    const [left, right] = [this.X(x0), this.X(x1)].sort((a, b) => a - b);
    const [top, bottom] = [this.Y(y0), this.Y(y1)].sort((a, b) => a - b);
    const size = `width="${right - left}" height="${bottom - top}"`;
    return `<rect class="${style}" x="${left}" y="${top}" ${size}/>`;
  }

  disc = ([x, y], r, style) => `<circle class="${style}" cx="${this.X(x)}" cy="${this.Y(y)}" r="${r}"/>`;

  // A line across the plot at each value, with its label at the left or underneath.
  yTicks = (values) =>
    each(values, (y) => {
      const rule = this.line([[this.x[0], y], [this.x[1], y]], y === 0 ? "axis" : "grid");
      return rule + label(this.left - 6, this.Y(y) + 4, `${y}`.replace("-", "−"), "end muted");
    });

  xTicks = (values, drop = 15) =>
    each(values, (x) => label(this.X(x), this.bottom + drop, `${x}`.replace("-", "−"), "middle muted"));

  // A handle at the point `at`. Its `x` and `y` name the parts of the state that it changes.
  knob(state, { at, x, y, text, name, style }) {
    const scales = {
      x: x && { ...x, perWidth: (320 * (this.x[1] - this.x[0])) / (this.right - this.left) },
      y: y && { ...y, perWidth: (320 * (this.y[1] - this.y[0])) / (this.top - this.bottom) },
    };
    const values = [x, y].filter(Boolean).map(({ key }) => fixed(state[key]));
    return `<div class="knob ${style} ${y ? "free" : "sideways"}" role="slider" tabindex="0"
      aria-label="${name}" aria-valuemin="${x.min}" aria-valuemax="${x.max}"
      aria-valuenow="${state[x.key]}" aria-valuetext="${values.join(", ")}"
      data-scales='${JSON.stringify(scales)}'
      style="left:${this.X(at[0]) / 3.2}%;top:${(100 * this.Y(at[1])) / this.height}%">${text}</div>`;
  }

  picture = (title, drawing, knobs = "") => `
    <div><p class="heading">${title}</p><div class="plot">
      <svg viewBox="0 0 320 ${this.height}">${drawing}</svg>${knobs}</div></div>`;
}

const label = (x, y, text, style = "") => `<text class="${style}" x="${x}" y="${y}">${text}</text>`;

// Makes one element like another, and keeps it: a handle must not lose the focus or the finger.
function update(old, wanted) {
  if (old.nodeName !== wanted.nodeName) return old.replaceWith(wanted);
  if (old.nodeType === Node.TEXT_NODE) return old.data === wanted.data || (old.data = wanted.data);
  for (const { name } of [...old.attributes]) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.nodeName === "INPUT") old.value = wanted.value;
  const children = [...wanted.childNodes];
  while (old.childNodes.length > children.length) old.lastChild.remove();
  children.forEach((child, i) => (i < old.childNodes.length ? update(old.childNodes[i], child) : old.append(child)));
}

const ARROWS = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowDown: ["y", -1], ArrowUp: ["y", 1] };

class FigureElement extends HTMLElement {
  connectedCallback() {
    if (this.shadowRoot) return;
    // In a shadow tree, the page's styles and this figure's leave each other alone.
    const root = this.attachShadow({ mode: "open" });
    root.innerHTML = `<style>${STYLE}</style><slot></slot><section></section>`;
    root.addEventListener("click", (event) => this.act(event.target.closest("[data-action]")));
    root.addEventListener("input", ({ target }) => this.set({ [target.dataset.key]: Number(target.value) }));
    root.addEventListener("pointerdown", (event) => this.drag(event));
    root.addEventListener("keydown", (event) => this.press(event));
    this.set(this.figure.start);
  }

  set(changes) {
    const { title, measure, view, challenge, isSolved } = this.figure;
    this.state = { ...this.state, ...changes };
    const numbers = measure(this.state);
    const tasks = { open: `<b>Challenge.</b> ${challenge}`, solved: `<b class="green">✓ Solved.</b> ${challenge}` };
    const wanted = document.createElement("section");
    wanted.setAttribute("aria-label", title);
    wanted.innerHTML = `
      <div class="top"><p>${title}</p>${button("Reset", "reset")}</div>
      ${view(this.state, numbers)}
      <div class="challenge">${oneOf(tasks, isSolved(this.state, numbers) ? "solved" : "open")}</div>`;
    update(this.shadowRoot.querySelector("section"), wanted);
  }

  act(control) {
    if (!control || control.getAttribute("aria-disabled") === "true") return;
    const [name, ...words] = control.dataset.action.split(" ");
    const actions = {
      reset: () => this.figure.start,
      set: (state, key, value) => ({ [key]: value }),
      ...this.figure.actions,
    };
    this.set(actions[name](this.state, ...words));
  }

  // Rounding to the step keeps values such as 0.7 exact, so that a reader can hit them.
  static snapped({ key, min, max, step }, value) {
    return { [key]: clamp(Number((Math.round(value / step) * step).toFixed(6)), min, max) };
  }

  drag(down) {
    const knob = down.target.closest(".knob");
    if (!knob || down.button) return;
    down.preventDefault();
    knob.focus({ preventScroll: true });
    knob.setPointerCapture(down.pointerId);
    const scales = JSON.parse(knob.dataset.scales);
    const width = knob.parentNode.getBoundingClientRect().width;
    const before = this.state;
    const moved = (scale, pixels) =>
      scale && FigureElement.snapped(scale, before[scale.key] + (scale.perWidth * pixels) / width);
    knob.onpointermove = ({ clientX, clientY }) =>
      this.set({ ...moved(scales.x, clientX - down.clientX), ...moved(scales.y, clientY - down.clientY) });
    knob.onlostpointercapture = () => (knob.onpointermove = null);
  }

  press(event) {
    // A notebook and the site both take these keys for themselves, unless they stop here.
    if (/^(Arrow|Home|End|Enter| )/.test(event.key)) event.stopPropagation();
    if (!event.target.matches(".knob")) return;
    const scales = JSON.parse(event.target.dataset.scales);
    const [axis, sign] = ARROWS[event.key] ?? ["x", { Home: -1e6, End: 1e6 }[event.key]];
    if (!sign) return;
    event.preventDefault();
    const scale = scales[axis] ?? scales.x;
    const stride = (scale.stride ?? scale.step) * (event.shiftKey ? 5 : 1);
    this.set(FigureElement.snapped(scale, this.state[scale.key] + sign * stride));
  }
}

function defineFigure(tag, figure) {
  if (customElements.get(tag)) return;
  customElements.define(tag, class extends FigureElement { figure = figure; });
}
