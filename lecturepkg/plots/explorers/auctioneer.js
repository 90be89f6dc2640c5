// Chapter 9: two players bet on sun or rain, and the reader calls the price of sun.

const ETA = 3;

// What a player with belief f and wealth W chooses to have if the sun shines, at the price p.
const HOLDINGS = {
  log: (f, W, p) => (W * f) / p,
  exponential: (f, W, p) => W + (1 - p) * Math.log((f / (1 - f)) * ((1 - p) / p)),
  isoelastic(f, W, p) {
    const [sun, rain] = [(f / p) ** (1 / ETA), ((1 - f) / (1 - p)) ** (1 / ETA)];
    return (W * sun) / (p * sun + (1 - p) * rain);
  },
};

// Demand is counted beyond the player's wealth, so the market clears where the two add up to 0.
const demand = (state, i, p) =>
  HOLDINGS[state[`utility${i}`]](state[`belief${i}`], state[`wealth${i}`], p) - state[`wealth${i}`];
const excess = (state, p) => demand(state, 1, p) + demand(state, 2, p);

// Excess demand is positive below the equilibrium and negative above it, so bisection finds it.
function equilibrium(state) {
  let [low, high] = [0, 1];
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (excess(state, middle) > 0) low = middle;
    else high = middle;
  }
  return low;
}

function measure(state) {
  const { belief1, belief2, wealth1, wealth2, price } = state;
  const odds = Math.sqrt((belief1 / (1 - belief1)) * (belief2 / (1 - belief2)));
  return {
    demands: [demand(state, 1, price), demand(state, 2, price)],
    excess: excess(state, price),
    mixture: (wealth1 * belief1 + wealth2 * belief2) / (wealth1 + wealth2),
    product: odds / (1 + odds),
    equilibrium: equilibrium(state),
  };
}

const PRICE = { key: "price", min: 0.02, max: 0.98, step: 0.005 };
const STYLES = { 1: "blue", 2: "red" };

function demandPicture(state, numbers) {
  const plot = new Plot({ x: [0, 1], y: [-2, 2], height: 276, box: [30, 8, 306, 204] });
  const { price } = state;
  const curve = (at, style) => plot.line(range(99).map((k) => [(k + 1) / 100, at((k + 1) / 100)]), style);
  const mark = (value, style) => plot.disc([price, clamp(value, -2, 2)], 4, `${style} solid`);
  const drawing = `
    ${plot.yTicks([-2, -1, 0, 1, 2])}${plot.xTicks([0, 0.25, 0.5, 0.75, 1], 50)}
    ${label(168, 271, "the price of sun", "middle muted")}
    <clipPath id="box">${plot.bar([0, 1], [-2, 2], "")}</clipPath>
    <g clip-path="url(#box)">
      ${each([1, 2], (i) => curve((p) => demand(state, i, p), `${STYLES[i]} thin`))}
      ${curve((p) => excess(state, p), "ink")}</g>
    ${plot.line([[0, -2.4], [1, -2.4]], "grid")}${plot.line([[price, 2], [price, -2.4]], "thin dashed")}
    ${each([1, 2], (i) => mark(numbers.demands[i - 1], STYLES[i]))}${mark(numbers.excess, "ink")}`;
  const knob = plot.knob(state, { at: [price, -2.4], x: PRICE, text: "p", name: "The price of sun", style: "green" });
  return plot.picture("Demand for sun, and its total (heavy), in £", drawing, knob);
}

const UTILITIES = { log: "Log", isoelastic: `Isoelastic, η = ${ETA}`, exponential: "Exponential" };

const player = (state, numbers, i) => `
  <div class="column ${STYLES[i]}" style="gap:4px">
    <dl>${readout(`<b class="${STYLES[i]}">Player ${i}</b> demands`, `demand ${i}`, numbers.demands[i - 1])}</dl>
    ${slider(state, { key: `belief${i}`, min: 0.05, max: 0.95, step: 0.01 }, "Belief in sun", `Player ${i}’s belief in sun`)}
    ${slider(state, { key: `wealth${i}`, min: 0.2, max: 3, step: 0.1 }, "Wealth, £", `Player ${i}’s wealth`)}
    ${choice(state, `utility${i}`, `Player ${i}’s utility`, UTILITIES)}</div>`;

// The price moves in steps, so the nearest step counts as the equilibrium.
const clears = ({ price }, numbers) => Math.abs(price - numbers.equilibrium) <= PRICE.step / 2 + 1e-9;

function verdict(state, numbers) {
  if (!clears(state, numbers)) return numbers.excess > 0 ? "cheap" : "dear";
  const both = state.utility1 === state.utility2 ? state.utility1 : "";
  return { log: "mixture", exponential: "product" }[both] ?? "other";
}

const VERDICTS = {
  cheap: "The players want more than there is: sun is too cheap. Raise its price.",
  dear: "The players leave money unclaimed: sun is too dear. Lower its price.",
  mixture: "The market clears. With log utility, it does so at the mixture.",
  product: "The market clears. With exponential utility, it does so at the product, whatever the wealth.",
  other: "The market clears. For these utilities, no formula gives the price.",
};

defineFigure("explore-auctioneer", {
  title: "Drag the price until the market clears",
  start: {
    price: 0.5,
    belief1: 0.9, wealth1: 1, utility1: "log",
    belief2: 0.5, wealth2: 1, utility2: "log",
  },
  measure,
  view: (state, numbers) => `<div class="panels">
    ${demandPicture(state, numbers)}
    <div class="column" style="align-content:center"><dl>
      ${readout("Your price", "price", state.price, 3)}
      ${readout("Excess demand, £", "excess", numbers.excess, 3)}
      ${readout("The mixture of the beliefs", "mixture", numbers.mixture, 3)}
      ${readout("Their product", "product", numbers.product, 3)}</dl>
      ${oneOf(VERDICTS, verdict(state, numbers))}</div>
    ${player(state, numbers, 1)}${player(state, numbers, 2)}</div>`,
  challenge: "Keep the beliefs at 0.9 and 0.5, and clear the market at a price of 0.85 or more.",
  isSolved: (state, numbers) =>
    state.belief1 === 0.9 && state.belief2 === 0.5 && state.price >= 0.85 && clears(state, numbers),
});
