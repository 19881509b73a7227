// Draws one analysis from explorer-maths.js. Everything reaches the page as text, never as markup.
"use strict";

const pairView = (() => {
  const MODELS = ["M00", "M10", "M01", "M11"];
  const CASES = ["On the boundary between cases", "Case 1", "Case 2", "Case 3"];
  const SIDES = [
    ["p1 + p01 A2"], ["p2 + p10 A1"], ["p2 + p01 B1"], ["p1 + p10 B2"],
    ["(1 − A1) p2 − ½", "(r1y / r2y)² [(1 − A2) p1 − ½]"],
  ];

  function fill(node, attributes, children) {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    node.append(...children);
    return node;
  }
  const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  // Sets names such as M10 and r1y with a subscript.
  const typeset = (text) => text.split(/\b([MpABr]\d[\dy]?)\b/).map((part, i) =>
    i % 2 ? html("span", {}, html("i", {}, part[0]), html("sub", {}, part.slice(1))) : part);
  const line = (tag, text, attributes = {}) => html(tag, attributes, ...typeset(text));
  const fixed = (value) => value.toFixed(3).replace(/^-(?=0\.000)/, "").replace("-", "−");
  const small = (value) => (value > 0 && value < 1e-3 ? value.toExponential(1) : value.toFixed(4));
  const listed = (names, chosen) => new Intl.ListFormat("en-GB").format(names.filter((_, i) => chosen[i]));
  const several = (chosen) => chosen.filter(Boolean).length > 1;

  // Pushes angles apart until labels at those angles on the circle cannot touch.
  function spreadOut(angles) {
    const room = 0.4;
    for (let pass = 0; pass < 40; pass++) {
      for (const [i, j] of [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]) {
        const gap = Math.atan2(Math.sin(angles[j] - angles[i]), Math.cos(angles[j] - angles[i]));
        const push = (gap < 0 ? -0.5 : 0.5) * Math.max(room - Math.abs(gap), 0);
        angles[i] -= push;
        angles[j] += push;
      }
    }
    return angles;
  }

  function picture(result) {
    const { fits, regions, average, optimal } = result;
    const radius = Math.hypot(...fits[3]) / 2 || 1;
    const place = ([x, y]) => [(100 * (x - fits[3][0] / 2)) / radius, (100 * (fits[3][1] / 2 - y)) / radius];
    const spots = fits.map(place);
    const [x, y] = place(average);
    const star = Array.from({ length: 10 }, (_, k) => {
      const length = k % 2 ? 3 : 7.5;
      const angle = (k * Math.PI) / 5;
      return [x + length * Math.sin(angle), y - length * Math.cos(angle)];
    });
    const angles = spreadOut(spots.map(([u, v]) => Math.atan2(v, u)));
    const labels = angles.flatMap((angle, i) => {
      const [across, down] = [Math.cos(angle), Math.sin(angle)];
      const [x1, y1] = spots[i];
      const at = { x: 122 * across, y: 116 * down + 3, class: optimal[i] ? "best" : "" };
      const label = svg("text", at, "α", svg("tspan", { dy: 3 }, MODELS[i].slice(1)));
      const hasMoved = Math.hypot(100 * across - x1, 100 * down - y1) > 5;
      return hasMoved ? [svg("line", { x1, y1, x2: 108 * across, y2: 108 * down, class: "rim" }), label] : [label];
    });
    const alt = `Four fits on a circle. The average is nearest to ${listed(MODELS, optimal)}.`;
    return svg("svg", { viewBox: "-136 -130 272 260", role: "img", "aria-label": alt },
      svg("circle", { r: 100, class: "rim" }),
      ...regions.map((region, i) => svg("polygon", { points: region.map(place), class: `region ${MODELS[i]}` })),
      ...spots.filter((_, i) => optimal[i]).map(([x2, y2]) => svg("line", { x1: x, y1: y, x2, y2 })),
      ...spots.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })),
      svg("polygon", { points: star, class: "average" }), ...labels);
  }

  function summary(result) {
    const rule = (name, i, tied) =>
      `${name}: ${MODELS[i]}${tied ? " (a tie)" : ""}, ${result.optimal[i] ? "optimal" : "not optimal"}`;
    return [
      line("p", CASES[result.case], { class: "case" }),
      line("p", `Optimal: ${listed(MODELS, result.optimal)}${several(result.optimal) ? " tie" : ""}`),
      line("p", rule("MPM", result.median, result.atHalf.includes(true))),
      line("p", rule("HPM", result.highest, several(result.mostProbable))),
    ];
  }

  function ties({ atHalf, mostProbable, highest }) {
    const sentences = [
      atHalf.includes(true) && `${listed(["p1", "p2"], atHalf)} ${several(atHalf) ? "are" : "is"} exactly ½. ` +
        "The MPM settles such a tie by including the predictor.",
      several(mostProbable) && `${listed(MODELS, mostProbable)} tie as the most probable. ` +
        `The HPM is taken to be the first, ${MODELS[highest]}.`,
    ];
    return sentences.filter(Boolean).map((text) => line("p", text));
  }

  function table({ p, risk, optimal, conditions, inclusion, duels }) {
    const head = ["Model", "Probability", "Risk", "Condition"].map((text) => line("th", text, { scope: "col" }));
    const rows = MODELS.map((name, i) => html("tr", { class: optimal[i] ? "best" : "" },
      html("th", { scope: "row" }, html("span", { class: `swatch ${name}` }), ...typeset(name)),
      line("td", small(p[i])), line("td", small(risk[i])),
      line("td", duels.length ? `(${i + 1}) ${conditions[i] ? "holds" : "fails"}` : "not used")));
    return [
      html("table", {}, html("thead", {}, html("tr", {}, ...head)), html("tbody", {}, ...rows)),
      line("p", `Inclusion: p1 = ${fixed(inclusion[0])}, p2 = ${fixed(inclusion[1])}`),
    ];
  }

  function comparisons({ duels, ratios }) {
    if (!duels.length) {
      return [line("p", "A correlation is 0, or A1 or A2 is 1. The risks decide here, as the conditions may divide by zero.")];
    }
    const items = duels.map(({ first, second, left, right, winner }, i) => {
      const sign = winner === null ? "equals" : winner === second ? "is above" : "is below";
      const other = SIDES[i][1] ? `${SIDES[i][1]} = ${fixed(right)}` : "½";
      const outcome = winner === null ? `${MODELS[first]} ties ${MODELS[second]}`
        : `${MODELS[winner]} beats ${MODELS[first + second - winner]}`;
      return html("li", {}, line("b", outcome), ...typeset(`: ${SIDES[i][0]} = ${fixed(left)} ${sign} ${other}`));
    });
    const values = Object.entries(ratios).map(([name, value]) => `${name} = ${fixed(value)}`);
    return [line("p", values.join(", ")), html("ul", {}, ...items)];
  }

  function theorems(result, statements) {
    return statements.map(([cases, text], i) => {
      const { met, fails } = result.statements[i];
      const covered = cases.includes(result.case);
      const [kind, status] = !met ? ["silent", "Premise not met"]
        : covered && fails ? ["silent", "Needs all four probabilities clear of 0"]
        : covered ? ["applies", "Applies"]
        : fails ? ["fails", "Outside its cases, and false here"]
        : ["outside", "Outside its cases, though true here"];
      const scope = `Case${cases.length > 1 ? "s" : ""} ${cases.join(", ")}.`;
      return html("li", { class: kind }, ...typeset(`${scope} ${text} `), line("b", status));
    });
  }

  return { html, line, typeset, fixed, picture, summary, ties, table, comparisons, theorems };
})();
