// Chapter 4: AdaBoost on ten points, with the reader as its weak learner.

const LABELS = [1, 1, -1, -1, -1, -1, -1, 1, 1, 1];
const MOST_ROUNDS = 8;

// The stump says `side` for x > cut, and the opposite elsewhere. The points are x = 1, ..., 10.
const answers = ({ cut, side }) => LABELS.map((_, i) => (i + 1 > cut ? side : -side));

// One round of AdaBoost. A stump that is no better than chance has no coefficient, and changes nothing.
function round(before, stump) {
  const h = answers(stump);
  const epsilon = sum(before.weights.filter((_, i) => h[i] !== LABELS[i]));
  if (epsilon > 0.5 - 1e-9) return { ...before, epsilon, alpha: null };
  const alpha = Math.log((1 - epsilon) / epsilon) / 2;
  const Z = 2 * Math.sqrt(epsilon * (1 - epsilon));
  const scores = before.scores.map((score, i) => score + alpha * h[i]);
  return {
    epsilon,
    alpha,
    scores,
    weights: before.weights.map((w, i) => (w * Math.exp(-alpha * LABELS[i] * h[i])) / Z),
    error: mean(scores.map((score, i) => Number(LABELS[i] * score < 1e-9))),
    bound: before.bound * Z,
  };
}

// The start, each round that was kept, and last the round that the stump in hand would make.
function measure({ kept, cut, side }) {
  const rounds = [{ weights: LABELS.map(() => 0.1), scores: LABELS.map(() => 0), error: null, bound: 1 }];
  for (const stump of [...kept, { cut, side }]) rounds.push(round(rounds.at(-1), stump));
  return { rounds, before: rounds.at(-2), after: rounds.at(-1) };
}

const hue = (sign) => (sign > 0 ? "blue" : "red");
const signOf = (sign) => (sign > 0 ? "+" : "−");
const points = (plot, y) =>
  each(LABELS, (sign, i) => label(plot.X(i + 1), y, signOf(sign), `middle bold ${hue(sign)}`));

function weightsPicture(state, { before, after }) {
  const { cut, side } = state;
  const plot = new Plot({ x: [0.5, 10.5], y: [0, 0.5], height: 232, box: [34, 24, 304, 164] });
  const h = answers(state);
  const point = (y, i) => `
    ${plot.bar([i + 0.72, i + 1.28], [0, before.weights[i]], `${hue(y)} solid`)}
    ${plot.bar([i + 0.64, i + 1.36], [0, after.weights[i]], "outline dashed")}
    ${label(plot.X(i + 1), 195, h[i] === y ? "" : "✗", "middle")}`;
  const drawing = `
    ${plot.bar([0.5, cut], [0, 0.5], `${hue(-side)} wash`)}${plot.bar([cut, 10.5], [0, 0.5], `${hue(side)} wash`)}
    ${plot.yTicks([0, 0.25, 0.5])}
    ${label(34, 16, `left of the cut it says ${signOf(-side)}`, hue(-side))}
    ${label(304, 16, `right: ${signOf(side)}`, `end ${hue(side)}`)}
    ${plot.line([[0.5, -0.18], [10.5, -0.18]], "grid")}${plot.line([[cut, 0.5], [cut, -0.18]], "thin")}
    ${each(LABELS, point)}${points(plot, 180)}`;
  const x = { key: "cut", min: 0.5, max: 10.5, step: 0.1, stride: 1 };
  const knob = plot.knob(state, { at: [cut, -0.18], x, text: "↔", name: "The stump’s cut", style: "green" });
  return plot.picture("Weights now (solid) and next (dashed)", drawing, knob);
}

function votePicture({ scores }) {
  const plot = new Plot({ x: [0.5, 10.5], y: [-1, 1], height: 170, box: [34, 10, 304, 130] });
  const top = Math.max(1, Math.ceil(Math.max(...scores.map(Math.abs))));
  plot.y = [-top, top];
  const point = (score, i) => `
    ${plot.bar([i + 0.72, i + 1.28], [0, score], `${hue(score)} solid`)}
    ${label(plot.X(i + 1), 163, LABELS[i] * score < -1e-9 ? "✗" : "", "middle")}`;
  return plot.picture("The vote’s score", plot.yTicks([-top, 0, top]) + each(scores, point) + points(plot, 148));
}

function historyPicture({ rounds, after }) {
  const plot = new Plot({ x: [0.5, MOST_ROUNDS + 0.5], y: [0, 1], height: 170, box: [34, 10, 304, 130] });
  const made = rounds.slice(1, after.alpha === null ? -1 : undefined);
  const curve = (name, style) => {
    const path = made.map((one, t) => [t + 1, one[name]]);
    return plot.line(path, style) + each(path, (point) => plot.disc(point, 3.5, `${style} solid`));
  };
  const axes = plot.yTicks([0, 0.5, 1]) + plot.xTicks(range(MOST_ROUNDS).map((t) => t + 1));
  const title = '<span class="pink">The bound</span> and the training error';
  return plot.picture(title, axes + label(169, 163, "round", "middle muted") + curve("bound", "pink") + curve("error", "ink"));
}

function verdict({ kept }, { after }) {
  if (after.alpha === null) return "useless";
  return kept.length + 1 === MOST_ROUNDS ? "last" : "useful";
}

const VERDICTS = {
  useful: "This stump beats chance, so keeping it lowers the bound.",
  useless: "This stump is no better than chance, so it has no coefficient. Move it, or swap its sides.",
  last: "This is the last round. Undo a stump, or reset.",
};

function controls(state, numbers) {
  const { after } = numbers;
  const unless = (isAllowed) => `aria-disabled="${!isAllowed}"`;
  return `<div class="column">
    <div class="choice">
      ${button("Swap sides", "swap")}
      ${button("Keep this stump", "keep", unless(verdict(state, numbers) === "useful"))}
      ${button("Undo", "undo", unless(state.kept.length > 0))}</div>
    <dl>
      ${readout("Round", "round", state.kept.length + 1, 0)}
      ${readout("The stump’s weighted error, ε", "epsilon", after.epsilon, 3)}
      ${readout("Its coefficient, α", "alpha", after.alpha, 3)}
      ${readout("The vote’s training error", "error", after.error, 3, "no vote yet")}
      ${readout("The bound, ∏ 2√(ε(1 − ε))", "bound", after.bound, 3)}</dl>
    ${oneOf(VERDICTS, verdict(state, numbers))}</div>`;
}

defineFigure("explore-weak-learner", {
  title: "Drag the cut to place a stump, and keep it",
  start: { kept: [], cut: 7.5, side: 1 },
  actions: {
    swap: ({ side }) => ({ side: -side }),
    keep: ({ kept, cut, side }) => ({ kept: [...kept, { cut, side }] }),
    undo: ({ kept }) => ({ kept: kept.slice(0, -1), ...kept.at(-1) }),
  },
  measure,
  view: (state, numbers) => `<div class="panels">
    ${weightsPicture(state, numbers)}${controls(state, numbers)}
    ${votePicture(numbers.after)}${historyPicture(numbers)}</div>`,
  challenge: "Find a round in which the bound falls but the training error rises.",
  isSolved: (state, { rounds }) => rounds.some((one, t) => t > 1 && one.error > rounds[t - 1].error),
});
