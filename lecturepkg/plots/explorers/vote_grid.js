// Chapter 3: a grid of votes, and the chain from their error to Breiman's bound.

const variance = (values) => mean(values.map((value) => (value - mean(values)) ** 2));

// votes[b][i] is +1 if tree b is right on row i, and -1 if it is wrong.
function measure({ votes }) {
  const margins = votes[0].map((_, i) => mean(votes.map((tree) => tree[i])));
  const s = mean(votes.flat());
  const sd = votes.map((tree) => Math.sqrt(variance(tree)));
  const rho = mean(sd) > 0 ? variance(margins) / mean(sd) ** 2 : null;
  const ifStrong = (bound) => (s > 0 ? bound / s ** 2 : null);
  return {
    margins,
    strength: s,
    correlation: rho,
    error: mean(margins.map((margin) => Number(margin <= 0))),
    chebyshev: ifStrong(variance(margins)),
    jensen: ifStrong((rho ?? 0) * mean(sd.map((value) => value ** 2))),
    bound: ifStrong((rho ?? 0) * (1 - s ** 2)),
  };
}

function grid(votes, margins) {
  const cell = (vote, b, i) => {
    const [text, style] = vote > 0 ? ["+1", "blue"] : ["−1", "red"];
    const name = `${text}: tree ${b + 1}, row ${i + 1}`;
    return `<td>${button(text, `flip ${b} ${i}`, `class="${style}" aria-label="${name}"`)}</td>`;
  };
  const tree = (own, b) => `<tr><th scope="row">tree ${b + 1}</th>${each(own, (vote, i) => cell(vote, b, i))}</tr>`;
  const margin = (value, i) => `<td><b class="${value > 0 ? "" : "red"}" ${shown(`margin ${i}`, value)}</b></td>`;
  return `<table>
    <tr><td></td>${each(margins, (_, i) => `<th scope="col">row ${i + 1}</th>`)}</tr>
    ${each(votes, tree)}
    <tr><th scope="row">margin</th>${each(margins, margin)}</tr></table>`;
}

const RHO = '<tspan text-decoration="overline">ρ</tspan>';
const LINKS = {
  error: "The vote’s error",
  chebyshev: "≤ Chebyshev: Var M / s²",
  jensen: `≤ Jensen: ${RHO} E(sd²) / s²`,
  bound: `≤ Breiman: ${RHO} (1 − s²) / s²`,
};

function chain(numbers) {
  const plot = new Plot({ x: [0, 2], y: [4, 0], height: 226, box: [4, 2, 300, 206] });
  const link = ([name, text], k) => {
    const value = numbers[name];
    const style = name === "error" ? "red" : "blue";
    return `
      ${label(4, plot.Y(k + 0.34), text)}
      <text class="end bold" x="316" y="${plot.Y(k + 0.34)}" ${shown(name, value, 3, "does not exist")}</text>
      ${plot.bar([0, 1], [k + 0.46, k + 0.84], "ink wash")}
      ${plot.bar([0, Math.min(value ?? 0, 2)], [k + 0.46, k + 0.84], `${style} solid`)}
      ${plot.line([[1, k + 0.42], [1, k + 0.88]], "thin")}
      ${label(304, plot.Y(k + 0.74), value > 2 ? "▸" : "", style)}`;
  };
  const axis = plot.xTicks([0, 1], 10) + label(plot.X(1.1), 216, "over 1 is vacuous", "muted");
  return plot.picture("From the error to the bound", each(Object.entries(LINKS), link) + axis);
}

function verdict({ strength, correlation, bound }) {
  if (strength <= 0) return "weak";
  if (correlation === null) return "constant";
  return bound >= 1 ? "vacuous" : "useful";
}

const VERDICTS = {
  useful: "The bound is under 1, so it limits the error.",
  vacuous: "The bound is vacuous: it allows the vote to be wrong on every row.",
  weak: "The strength is not positive, so Breiman’s bound does not exist.",
  constant: "No tree varies from row to row, so there is no correlation, and every bound is 0.",
};

defineFigure("explore-vote-grid", {
  title: "Press a vote to flip it",
  start: { votes: [[1, 1, 1, 1, -1], [1, 1, 1, 1, -1], [1, 1, 1, -1, 1]] },
  actions: {
    flip({ votes }, b, i) {
      const flipped = structuredClone(votes);
      flipped[b][i] *= -1;
      return { votes: flipped };
    },
  },
  measure,
  view: ({ votes }, numbers) => `
    <div class="panels">
      <div class="column">${grid(votes, numbers.margins)}<dl>
        ${readout("Strength, s", "strength", numbers.strength, 3)}
        ${readout("Mean correlation", "correlation", numbers.correlation, 3, "does not exist")}</dl></div>
      ${chain(numbers)}
    </div>${oneOf(VERDICTS, verdict(numbers))}`,
  challenge: "Make the bound vacuous while the vote stays perfect.",
  isSolved: (state, { error, bound }) => error === 0 && bound >= 1,
});
