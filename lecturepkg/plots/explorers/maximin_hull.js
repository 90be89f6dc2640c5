// Chapter 10: three groups' effects in the plane, for inputs whose covariance is the identity.

const GROUPS = [1, 2, 3];
const ORIGIN = [0, 0];

const explained = (beta, gamma) => 2 * dot(beta, gamma) - dot(gamma, gamma);

// The point of the segment from a to b that is nearest the origin.
function nearestOnSegment(a, b) {
  const along = [b[0] - a[0], b[1] - a[1]];
  const t = clamp(-dot(a, along) / (dot(along, along) || 1), 0, 1);
  return [a[0] + t * along[0], a[1] + t * along[1]];
}

// The maximin effect is the point of the hull that is nearest the origin. Outside the hull, that
// point g is on an edge, and every group has <beta, g> >= |g|^2. Otherwise it is the origin itself.
function maximin(betas) {
  const onEdges = betas.map((beta, b) => nearestOnSegment(beta, betas[(b + 1) % betas.length]));
  const g = onEdges.reduce((best, point) => (dot(point, point) < dot(best, best) ? point : best));
  const isOutside = dot(g, g) > 1e-18 && betas.every((beta) => dot(beta, g) >= dot(g, g) - 1e-12);
  return isOutside ? g : ORIGIN;
}

function measure(state) {
  const betas = GROUPS.map((b) => [state[`x${b}`], state[`y${b}`]]);
  const pooled = [0, 1].map((j) => mean(betas.map((beta) => beta[j])));
  return { betas, pooled, maximin: maximin(betas) };
}

const STYLES = { pooled: "red", maximin: "green" };

function planePicture(state, numbers) {
  const plot = new Plot({ x: [-2.8, 2.8], y: [-2.8, 2.8], height: 310, box: [26, 2, 314, 290] });
  const ticks = [-2, -1, 0, 1, 2];
  const corners = numbers.betas.map(([x, y]) => `${plot.X(x)},${plot.Y(y)}`).join(" ");
  const radius = plot.X(Math.hypot(...numbers.maximin)) - plot.X(0);
  const arrow = (name, r) =>
    plot.line([ORIGIN, numbers[name]], STYLES[name]) + plot.disc(numbers[name], r, `${STYLES[name]} solid`);
  const drawing = `
    ${plot.yTicks(ticks)}${plot.xTicks(ticks)}
    ${each(ticks, (x) => plot.line([[x, -2.8], [x, 2.8]], x ? "grid" : "axis"))}
    <polygon class="blue wash" points="${corners}"/><polygon class="blue outline" points="${corners}"/>
    <clipPath id="box">${plot.bar(plot.x, plot.y, "")}</clipPath>
    <g clip-path="url(#box)">${plot.disc(ORIGIN, radius, "green outline dashed")}</g>
    ${arrow("pooled", 6)}${arrow("maximin", 4.5)}`;
  const within = (key) => ({ key, min: -2.5, max: 2.5, step: 0.05 });
  const knob = (b) =>
    plot.knob(state, {
      at: numbers.betas[b - 1],
      x: within(`x${b}`),
      y: within(`y${b}`),
      text: b,
      name: `The effect in group ${b}`,
      style: "blue",
    });
  const title = 'The hull, <span class="red">pooling</span> and the <span class="green">maximin effect</span>';
  return plot.picture(title, drawing, each(GROUPS, knob));
}

function variancePicture(numbers) {
  const plot = new Plot({ x: [-4, 8], y: [3, 0], height: 200, box: [116, 2, 270, 182] });
  const bar = (b, name, top) => {
    const value = explained(numbers.betas[b - 1], numbers[name]);
    const y = plot.Y(top + 0.25);
    return `
      ${label(58, y, name, STYLES[name])}
      ${plot.bar([0, clamp(value, ...plot.x)], [top, top + 0.34], `${STYLES[name]} solid`)}
      <text class="end bold" x="318" y="${y}" ${shown(`${name} ${b}`, value)}</text>`;
  };
  const group = (b) => label(0, plot.Y(b - 0.44), `group ${b}`) + bar(b, "pooled", b - 0.88) + bar(b, "maximin", b - 0.5);
  const axis = plot.line([[0, 0], [0, 3]], "axis") + plot.xTicks([-4, 0, 4, 8]);
  return plot.picture("Variance explained in each group", each(GROUPS, group) + axis);
}

function verdict({ betas, pooled, maximin: effect }) {
  if (effect === ORIGIN) return "zero";
  return betas.some((beta) => explained(beta, pooled) < -1e-9) ? "harm" : "safe";
}

const VERDICTS = {
  harm: "In some group, pooling is worse than predicting 0. The maximin effect helps them all.",
  safe: "Pooling harms no group here. The maximin effect still does at least as well in its worst group.",
  zero: "The hull holds the origin, so no effect helps every group. The maximin effect is 0.",
};

const coordinates = (text, name, [x, y]) =>
  `<div><dt>${text}</dt><dd>(<span ${shown(`${name} x`, x)}</span>, <span ${shown(`${name} y`, y)}</span>)</dd></div>`;

defineFigure("explore-maximin-hull", {
  title: "Drag the three groups’ effects",
  start: { x1: 1, y1: 0, x2: 0, y2: 2, x3: 2, y3: 2 },
  measure,
  view: (state, numbers) => `<div class="panels">
    ${planePicture(state, numbers)}
    <div class="column">${variancePicture(numbers)}<dl>
      ${coordinates("Pooled effect", "pooled", numbers.pooled)}
      ${coordinates("Maximin effect", "maximin", numbers.maximin)}</dl></div>
    </div>${oneOf(VERDICTS, verdict(numbers))}`,
  challenge: "Make the maximin effect 0 while the pooled effect has a length of at least 1.",
  isSolved: (state, { pooled, maximin: effect }) => effect === ORIGIN && Math.hypot(...pooled) >= 1,
});
