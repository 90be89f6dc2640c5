// Chapter 5: four stumps on two words, and one e-mail's margin split between the words.

// Stump t says `side` where its word's frequency is above its threshold. Spam is +1.
const WORDS = {
  free: { stumps: [1, 3], side: 1, style: "blue" },
  hp: { stumps: [2, 4], side: -1, style: "red" },
};

// The sum of alpha h(x) over a word's stumps, at the frequency x.
function scoreOf(state, word, x) {
  const { stumps, side } = WORDS[word];
  return sum(stumps.map((t) => state[`alpha${t}`] * (x > state[`cut${t}`] ? side : -side)));
}

const weightOf = (state, word) => sum(WORDS[word].stumps.map((t) => state[`alpha${t}`]));

// The margin is the sum, over the words, of gamma times the word's conditional margin.
function measure(state) {
  const y = state.truth === "spam" ? 1 : -1;
  const total = weightOf(state, "free") + weightOf(state, "hp");
  const over = (value, weight) => (weight > 0 ? value / weight : null);
  const part = (word) => {
    const lead = y * scoreOf(state, word, state[word]);
    const weight = weightOf(state, word);
    return { gamma: over(weight, total), conditional: over(lead, weight), contribution: over(lead, total) };
  };
  const [free, hp] = [part("free"), part("hp")];
  return { free, hp, margin: total > 0 ? free.contribution + hp.contribution : null };
}

function wordPicture(state, word) {
  const { stumps, style } = WORDS[word];
  const x = [-0.2, 3.2];
  const above = new Plot({ x, y: [0, 5], height: 262, box: [46, 18, 312, 88] });
  const below = new Plot({ x, y: [-1, 1], height: 262, box: [46, 122, 312, 198] });
  const H = (at) => scoreOf(state, word, at) / (weightOf(state, word) || 1);
  const edges = [x[0], ...stumps.map((t) => state[`cut${t}`]).sort((a, b) => a - b), x[1]];
  const steps = edges.slice(1).flatMap((edge, k) => [[edges[k], H(edge)], [edge, H(edge)]]);
  const stem = (t) => above.line([[state[`cut${t}`], 0], [state[`cut${t}`], state[`alpha${t}`]]], style);
  const here = state[word];
  const drawing = `
    ${above.yTicks([0, 5])}${label(4, 57, "α", "bold")}${each(stumps, stem)}
    ${below.yTicks([-1, 0, 1])}${label(4, 164, "H", "bold")}${below.line(steps, style)}
    ${below.line([[here, H(here)], [here, -1.58]], "thin dashed")}${below.disc([here, H(here)], 4, "ink solid")}
    ${below.line([[0, -1.58], [3, -1.58]], "grid")}${below.xTicks([0, 1, 2, 3], 56)}
    ${label(4, 254, "%", "muted")}`;

  const along = (key) => ({ key, min: 0, max: 3, step: 0.05 });
  const stump = (t) =>
    above.knob(state, {
      at: [state[`cut${t}`], state[`alpha${t}`]],
      x: along(`cut${t}`),
      y: { key: `alpha${t}`, min: 0, max: 5, step: 0.1 },
      text: t,
      name: `Threshold and weight of stump ${t}`,
      style,
    });
  const name = `Frequency of ${word} in the e-mail`;
  const email = below.knob(state, { at: [here, -1.58], x: along(word), text: "@", name, style: "green" });
  const title = `<span class="${style}">“${word}”</span>: its stumps and step function`;
  return above.picture(title, drawing, each(stumps, stump) + email);
}

// Each word is a rectangle, gamma wide and its conditional margin high.
function areaPicture({ free, hp, margin }) {
  const plot = new Plot({ x: [0, 1], y: [-1, 1], height: 190, box: [46, 8, 312, 152] });
  const split = free.gamma ?? 0;
  const drawing = `
    ${plot.yTicks([-1, 0, 1])}${plot.xTicks([0, 0.5, 1], 17)}${label(179, 185, "γ, the fraction of the weight", "middle muted")}
    ${plot.bar([0, split], [0, free.conditional ?? 0], "blue half")}
    ${plot.bar([split, 1], [0, hp.conditional ?? 0], "red half")}
    ${plot.line([[0, margin ?? 0], [1, margin ?? 0]], "dashed")}`;
  return plot.picture("The margin (dashed) is the signed area", drawing);
}

function verdict({ free, hp, margin }) {
  if (margin === null) return "empty";
  if (free.conditional === null || hp.conditional === null) return "unused";
  return margin > 1e-9 ? "right" : "wrong";
}

const VERDICTS = {
  right: "The margin is positive, so the filter is right.",
  wrong: "The margin is not positive, which counts as a mistake.",
  unused: "A word with no weight has no conditional margin. It contributes 0.",
  empty: "No stump has any weight, so there is no vote and no margin.",
};

function account(state, numbers) {
  const cell = (word, name) => `<td ${shown(`${name} ${word}`, numbers[word][name])}</td>`;
  const row = (word) => `<tr><th scope="row" class="${WORDS[word].style}">“${word}”</th>
    ${each(["gamma", "conditional", "contribution"], (name) => cell(word, name))}</tr>`;
  return `<div class="column">
    ${choice(state, "truth", "The e-mail’s true class", { spam: "It is spam", real: "It is real mail" })}
    <table><tr><td></td><th scope="col">γ</th><th scope="col">× its own margin</th><th scope="col">= its part</th></tr>
      ${each(Object.keys(WORDS), row)}
      <tr><th scope="row" colspan="3">The e-mail’s margin</th><td><b ${shown("margin", numbers.margin)}</b></td></tr></table>
    ${oneOf(VERDICTS, verdict(numbers))}</div>`;
}

defineFigure("explore-feature-margins", {
  title: "Drag the stumps and the @",
  start: {
    cut1: 0, alpha1: 4,
    cut2: 0, alpha2: 3,
    cut3: 1, alpha3: 2,
    cut4: 2, alpha4: 1,
    free: 0.5, hp: 0, truth: "spam",
  },
  measure,
  view: (state, numbers) => `<div class="panels">
    ${wordPicture(state, "free")}${wordPicture(state, "hp")}${areaPicture(numbers)}${account(state, numbers)}</div>`,
  challenge: "Give “free” at least 0.8 of the weight, and let “hp” earn all of a positive margin.",
  isSolved: (state, { free, margin }) => free.gamma >= 0.8 - 1e-9 && margin > 1e-9 && free.contribution < 1e-9,
});
