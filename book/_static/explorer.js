// The explorer's controls and state. The page's notebook supplies the presets and tolerances.
"use strict";

(() => {
  const root = document.getElementById("explorer");
  const book = JSON.parse(root.dataset.book);
  const maths = pairMaths(book.tolerances);
  const { html, line, typeset, fixed } = pairView;

  const CORRELATIONS = ["r12", "r1y", "r2y"];
  const PROBABILITIES = ["p00", "p10", "p01", "p11"];
  const LIMITS = Object.fromEntries([
    ...CORRELATIONS.map((name) => [name, { min: -1, max: 1, step: 0.01 }]),
    ...PROBABILITIES.map((name) => [name, { min: 0, max: 1, step: 0.01 }]),
    ["n", { min: 4, max: 1000000, step: 1 }],
  ]);
  const START = { n: 20, ...book.presets[0].values, fromN: false };

  // A value is null while its box holds something that cannot be used.
  const state = { ...START };
  const namesInUse = () => [...CORRELATIONS, ...(state.fromN ? ["n"] : PROBABILITIES)];
  const unusable = () => namesInUse().filter((name) => state[name] === null);

  // Typed text and the address are read here alone. The result is a number in range, or null.
  function read(name, text) {
    const value = text.trim() === "" ? NaN : Number(text);
    const { min, max } = LIMITS[name];
    return value >= min && value <= max && (name !== "n" || Number.isInteger(value)) ? value : null;
  }
  const accepted = (name) =>
    `${name} must be a ${name === "n" ? "whole " : ""}number from ${LIMITS[name].min} to ` +
    `${LIMITS[name].max.toLocaleString("en")}.`;

  function control(name) {
    const limits = { ...LIMITS[name], autocomplete: "off" };
    const slider = html("input", { type: "range", ...limits, max: Math.min(limits.max, 200), "aria-label": `${name} slider` });
    const box = html("input", { type: "number", ...limits, id: `explorer-${name}` });
    for (const input of [slider, box]) {
      input.addEventListener("input", () => {
        state[name] = read(name, input.value);
        render({ editing: input });
      });
    }
    const row = html("div", { class: "control" }, line("label", name, { for: box.id }), slider, box);
    return { row, slider, box };
  }

  const controls = Object.fromEntries(Object.keys(LIMITS).map((name) => [name, control(name)]));
  const rows = (names) => names.map((name) => controls[name].row);
  const presets = html("select", { id: "explorer-preset", autocomplete: "off" },
    html("option", { value: "", hidden: "" }, "Your own values"),
    ...book.presets.map(({ name }, i) => html("option", { value: i }, name)));
  const fromN = html("input", { type: "checkbox", id: "explorer-from-n", autocomplete: "off" });
  const copy = html("button", { type: "button", id: "explorer-link" }, "Copy a link to this configuration");
  const copied = html("span", { class: "copied", role: "status" });
  const message = html("p", { class: "message", role: "status" });
  const refusal = html("p", { class: "refusal", role: "alert" });
  const picture = html("div", { class: "picture" });
  const summary = html("div", { class: "summary", "aria-live": "polite" });
  const answer = html("div", { class: "answer" }, picture, summary);
  const ties = html("div", { class: "ties" });
  const table = html("div", { class: "risks" });
  const comparisons = html("div", { class: "comparisons" });
  const theorems = html("ol", { class: "theorems" });
  const working = html("div", { class: "working" }, ties, table,
    line("p", "Looking ahead: the conditions", { class: "title" }),
    line("p", "The next chapter turns each comparison of two models' risks into an inequality."), comparisons,
    line("p", "Looking ahead: the mini-theorems", { class: "title" }),
    line("p", "It also proves these statements about the optimal model, each in the cases that it names."), theorems);

  root.replaceChildren(
    html("div", { class: "bar" }, html("label", { for: presets.id }, "Preset"), presets, copy, copied),
    html("div", { class: "board" },
      html("div", { class: "outcome" }, refusal, answer),
      html("div", {},
        html("fieldset", {}, html("legend", {}, "Correlations"), ...rows(CORRELATIONS)),
        html("fieldset", {}, html("legend", {}, "Probabilities"), ...rows(PROBABILITIES),
          html("label", {}, fromN, " Compute them from a sample size"), controls.n.row))),
    message, working);

  // Why there is nothing to show, or "" when there is something.
  function problem(r) {
    if (unusable().length) return unusable().map(accepted).join(" ");
    if (maths.possible(r)) {
      const some = state.fromN || PROBABILITIES.some((name) => state[name] > 0);
      return some ? "" : "At least one probability must be above 0.";
    }
    if (r.some((value) => Math.abs(value) === 1)) {
      return "A correlation of 1 or −1 makes one variable a copy of another. Move it inside that range.";
    }
    const [low, high] = maths.rangeOfR12(r).map(fixed);
    return "These correlations are impossible, or fit the response perfectly. Two predictors' angles with " +
      `the response limit the angle between them: with r1y = ${r[1]} and r2y = ${r[2]}, ` +
      `r12 must lie strictly between ${low} and ${high}.`;
  }

  // `posterior` is empty when the sample size gives none, and the boxes for it are then empty too.
  function showControls(posterior, editing) {
    for (const [name, { slider, box }] of Object.entries(controls)) {
      const computed = state.fromN && PROBABILITIES.includes(name);
      const value = computed ? posterior[PROBABILITIES.indexOf(name)]?.toFixed(3) ?? "" : state[name];
      // What was mistyped stays for its writer to mend.
      if (box !== editing && (value !== null || box.disabled)) box.value = value ?? "";
      if (slider !== editing) slider.value = value || 0;
      box.setAttribute("aria-invalid", value === null);
      box.disabled = computed;
      slider.disabled = computed;
    }
    const isShown = ({ values }) => !state.fromN && namesInUse().every((name) => values[name] === state[name]);
    presets.selectedIndex = 1 + book.presets.findIndex(isShown);
    controls.n.row.hidden = !state.fromN;
    fromN.checked = state.fromN;
    copy.disabled = unusable().length > 0;
    copied.textContent = "";
  }

  function showAnalysis(result) {
    picture.replaceChildren(pairView.picture(result));
    summary.replaceChildren(...pairView.summary(result));
    ties.replaceChildren(...pairView.ties(result));
    table.replaceChildren(...pairView.table(result));
    comparisons.replaceChildren(...pairView.comparisons(result));
    theorems.replaceChildren(...pairView.theorems(result, book.statements));
  }

  function render({ notice = "", editing = null } = {}) {
    const r = CORRELATIONS.map((name) => state[name]);
    const reason = problem(r);
    const posterior = state.fromN && !reason ? maths.posterior(r, state.n) : [];
    showControls(posterior, editing);
    refusal.replaceChildren(...typeset(reason));
    refusal.hidden = !reason;
    answer.hidden = Boolean(reason);
    working.hidden = Boolean(reason);
    message.replaceChildren(...typeset(notice));
    if (reason) return;
    const given = state.fromN ? posterior : PROBABILITIES.map((name) => state[name]);
    const total = maths.sum(given);
    if (Math.abs(total - 1) > book.tolerances.tie) {
      message.append(` The four values sum to ${Number(total.toPrecision(10))}, so each is divided by that.`);
    }
    showAnalysis(maths.analyse(r, given.map((value) => value / total)));
  }

  function writeAddress() {
    if (unusable().length) return;
    const query = new URLSearchParams(namesInUse().map((name) => [name, state[name]]));
    history.replaceState(null, "", `?${query}#explorer`);
  }

  function readAddress() {
    const query = new URLSearchParams(location.search);
    const linked = Object.keys(LIMITS).filter((name) => query.has(name));
    const ignored = linked.filter((name) => read(name, query.get(name)) === null);
    Object.assign(state, START);
    for (const name of linked) state[name] = read(name, query.get(name)) ?? START[name];
    state.fromN = linked.includes("n") && !ignored.includes("n");
    render({ notice: ignored.length ? `Part of the link was ignored: ${ignored.map(accepted).join(" ")}` : "" });
  }

  presets.addEventListener("change", () => {
    Object.assign(state, book.presets[presets.value].values, { fromN: false });
    render();
  });
  fromN.addEventListener("change", () => {
    // The probabilities that were computed become the reader's own, as their boxes show them.
    for (const name of fromN.checked ? [] : PROBABILITIES) {
      state[name] = read(name, controls[name].box.value) ?? state[name];
    }
    state.fromN = fromN.checked;
    render();
  });
  copy.addEventListener("click", async () => {
    writeAddress();
    try {
      await navigator.clipboard.writeText(location.href);
      copied.textContent = "Link copied.";
    } catch {
      copied.textContent = "The browser did not allow that. Copy the link from the address bar.";
    }
  });
  // Browsers limit how often the address may change, so it waits until a slider is let go.
  root.addEventListener("change", writeAddress);
  addEventListener("popstate", readAddress);
  readAddress();
})();
